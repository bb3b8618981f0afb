"""What changed from one recipe to another, in few words."""

from collections.abc import Iterator, Mapping
from typing import Any

NO_BEARING = ("format", "workers", "tune", "claims")
EMPTY: tuple = (None, [], {})
FEW, LONGEST_VALUE = 3, 40


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Such as `seed=1`, `+catboost`, `-knn` and `lightgbm.rounds=300`. Many models or settings are only counted."""
    apart = (*NO_BEARING, "models", "features")
    was, now = ({key: part for key, part in recipe.items() if key not in apart} for recipe in (old, new))
    before, after = old.get("models", {}), new.get("models", {})
    added, removed = [name for name in after if name not in before], [name for name in before if name not in after]
    return [
        *_changes(was, now, ""),
        # A list of features that came or went did so with a model, or with a model's own setting.
        *_of_those_in_both(old.get("features", {}), new.get("features", {}), "features.", "lists of features"),
        *_or_else([f"+{name}" for name in added], f"+{len(added)} models"),
        *_or_else([f"-{name}" for name in removed], f"-{len(removed)} models"),
        *_of_those_in_both(before, after, "", "models"),
    ]


def _of_those_in_both(old: Mapping[str, Any], new: Mapping[str, Any], place: str, what: str) -> list[str]:
    each = {name: list(_changes(old[name], new[name], place + name)) for name in new if name in old}
    changed = [_or_else(lines, f"{len(lines)} settings of {place}{name}") for name, lines in each.items() if lines]
    return [f"{len(changed)} {what} changed"] if len(changed) > FEW else [line for lines in changed for line in lines]


def _or_else(lines: list[str], count: str) -> list[str]:
    return lines if len(lines) <= FEW else [count]


def _changes(old: Any, new: Any, path: str) -> Iterator[str]:
    if old == new or (old in EMPTY and new in EMPTY):
        return
    if isinstance(old, list) and isinstance(new, list) and _uses(old) == _uses(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new) and _use(old) == _use(new):
        for key in {**(old or {}), **(new or {})}:
            yield from _changes((old or {}).get(key), (new or {}).get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and (edits := _edits(_uses(old), _uses(new))):
        yield f"{path} {_cut(edits)}"
    else:
        yield f"{path}={_cut(_shown(new))}"


def _edits(old: list[str], new: list[str]) -> str:
    """What came and went, if that is shorter than the new list."""
    edits = [f"+{item}" for item in new if item not in old] + [f"-{item}" for item in old if item not in new]
    return " ".join(edits) if len(edits) < len(new) else ""


def _use(value: Any) -> Any:
    return value.get("use") if isinstance(value, dict) else None


def _uses(items: list[Any]) -> list[str]:
    return [_shown(item) for item in items]


def _shown(value: Any) -> str:
    match value:
        case None:
            return "default"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}"
        case list():
            return f"[{', '.join(_uses(value))}]"
    return str(_use(value) or value)


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"
