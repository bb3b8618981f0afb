"""Finding and reading config files, and applying `key=value` settings to them."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

import configs
from toolkit.errors import InputError, unknown

CONFIGS = Path(configs.__file__).parent
YAML_SUFFIXES = (".yaml", ".yml")


class Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, and refuses a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        counts = Counter(str(key.value) for key, _ in node.value)
        for key, _ in node.value:
            if counts[str(key.value)] > 1:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class Dumper(yaml.SafeDumper):
    """Quotes the text `1e5`, which `Loader` would otherwise read back as a number."""


for _kind in (Loader, Dumper):
    _kind.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
    )


def presets() -> dict[str, list[str]]:
    """Each built-in competition's presets."""
    folders = sorted(path.parent for path in CONFIGS.glob("*/default.yaml"))
    return {folder.name: sorted(path.stem for path in folder.glob("*.yaml")) for folder in folders}


def config_path(competition: str, preset: str | None) -> Path:
    if competition.lower().endswith(YAML_SUFFIXES):
        if preset:
            raise InputError(f"{competition} is a config already. Leave the preset out.")
        return Path(competition).expanduser()
    if not competition:
        raise InputError(f"Name a competition, as in COMP=moa. There are: {', '.join(presets())}.")
    if competition not in presets():
        raise unknown("competition", competition, presets())
    if (preset := preset or "default") not in presets()[competition]:
        raise unknown(f"{competition} preset", preset, presets()[competition])
    return CONFIGS / competition / f"{preset}.yaml"


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), Loader)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}. Mend the YAML there.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, starting with `competition:`.")
    return _with_files_beside(content, path.parent)


def _with_files_beside(value: Any, folder: Path) -> Any:
    """`my_models.py:Net` means the file beside the config, wherever the command is run."""
    if isinstance(value, dict):
        return {key: _with_files_beside(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_files_beside(item, folder) for item in value]
    return str(folder.resolve() / value) if isinstance(value, str) and re.fullmatch(r".+\.py:\w+", value) else value


def parse_settings(texts: Iterable[str]) -> dict[str, Any]:
    """`a.b=1 c=[x, y]` as a dict. Each value is YAML, and runs up to the next `key=`."""
    settings = {}
    for pair in (pair for text in texts for pair in re.split(r"\s+(?=[\w.-]+=)", text.strip()) if pair):
        key, equals, value = pair.partition("=")
        try:
            if not equals:
                raise yaml.YAMLError
            settings[key] = yaml.load(value, Loader)
        except yaml.YAMLError:
            shown = shlex.quote(re.sub(r"://.*@", "://...@", pair))  # a URL may hold a password
            raise InputError(f"Cannot read the setting {shown}. Write key=value, as in folds.count=10.") from None
    return _with_files_beside(settings, Path())


def apply_setting(content: Any, path: str, value: Any) -> Any:
    """A copy with the value at this dotted path. `null` removes what is there."""
    name, _, rest = path.partition(".")
    if isinstance(content, list):
        if not name.isdecimal() or int(name) >= len(content):
            raise unknown("position", name, range(len(content)))
        return list(apply_setting({str(n): item for n, item in enumerate(content)}, path, value).values())
    known: dict[str, Any] = (
        dict(content) if isinstance(content, Mapping) else {"use": content} if isinstance(content, str) else {}
    )
    if not rest and value is None:
        return {key: item for key, item in known.items() if key != name} if name in known else {**known, name: None}
    if name in ("space", "tuned") and rest:  # the keys within these have dots of their own
        setting, _, bound = rest.rpartition(".")
        entries = known.get(name, {})
        is_bound = bound in ("low", "high", "log", "step") and setting
        entry = {setting: {**entries.get(setting, {}), bound: value}} if is_bound else {rest: value}
        return {**known, name: {**entries, **entry}}
    return {**known, name: apply_setting(known.get(name), rest, value) if rest else value}
