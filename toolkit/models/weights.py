"""Finding a backbone's pretrained weights. This imports no torch, so the main process can fetch them for all."""

from pathlib import Path

from toolkit.errors import InputError

UNTRAINED = "untrained:"
CONFIG, WEIGHTS = "config.json", "model.safetensors"


def weights_folder(backbone: str) -> Path | None:
    """The folder that a backbone loads from, downloaded if need be. `untrained:ARCH` has none.

    A backbone is a timm name with its tag (`resnet18.a1_in1k`), a hub repository (`owner/name`) or a folder.
    """
    if backbone.startswith(UNTRAINED):
        return None
    if (folder := Path(backbone).expanduser()).is_dir():
        if missing := [name for name in (CONFIG, WEIGHTS) if not (folder / name).is_file()]:
            raise InputError(f"{folder} has no {missing[0]}. Put the model's {CONFIG} and {WEIGHTS} there.")
        return folder.resolve()
    if backbone.startswith(("/", ".", "~")) or backbone.count("/") > 1:
        raise InputError(f"There is no folder {backbone}. Give one that holds {CONFIG} and {WEIGHTS}.")
    if "." not in backbone and "/" not in backbone:
        raise InputError(f"The backbone {backbone!r} does not say which weights. Add its tag, as in resnet18.a1_in1k.")
    repository = backbone if "/" in backbone else f"timm/{backbone}"
    _download(repository, CONFIG)
    return _download(repository, WEIGHTS).parent


def needed_weights(backbone: str) -> dict[str, Path]:
    """What a bundle must carry for something that loads its `backbone` each time that it predicts."""
    return {"backbone": folder} if (folder := weights_folder(backbone)) else {}


def weights_stamp(backbone: str) -> str:
    """For cache keys: a name stands for its weights, but a folder's may be replaced. This downloads nothing."""
    if not (file := Path(backbone).expanduser() / WEIGHTS).is_file():
        return backbone
    facts = file.stat()
    return f"{backbone} {facts.st_size} {facts.st_mtime_ns}"


def _download(repository: str, name: str) -> Path:
    """The hub's client locks each file, so workers that ask together download it once."""
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, name)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:  # the client passes on whatever its HTTP library raises
        raise InputError(
            f"Cannot download {name} of {repository} ({type(error).__name__}). Check the name and the connection, "
            f"or give a folder that holds its {CONFIG} and {WEIGHTS}."
        ) from None
