"""A finished run's models, code and weights, written into a bundle's folder."""

import operator
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from pipelines.shipping.manifest import SCRIPT, Manifest, digest_of
from pipelines.shipping.predictor import PLACE, Member, Predictor
from pipelines.shipping.sources import code_for, libraries_of, own_files
from pipelines.solving import Solution
from pipelines.workspace import Workspace
from toolkit.fits import read_model
from toolkit.portable import Needs, write_portable


@dataclass(frozen=True)
class Packed:
    manifest: Manifest
    code: dict[str, Path]
    """The source of each file of code, by its place."""
    modules: set[str]
    """Those that the saved objects name."""


def pack(space: Workspace, solution: Solution, name: str, bundle: Path) -> Packed:
    needs = _write_objects(space, solution, bundle)
    own = {place: file for place, file in needs.files.items() if place.startswith("own/")}
    code = code_for(needs.modules - own_files().keys(), own.values())
    script = {SCRIPT: Path(__file__).with_name("entry.py")}
    for place, source in (script | needs.files | {f"code/{place}": file for place, file in code.items()}).items():
        _copy(source, bundle / place)
    submission = space.assembly.competition.submission_name
    manifest = Manifest(
        competition=name,
        submission=submission,
        digest=digest_of(space.out / submission),
        demo=space.demo,
        weights=solution.weights,
        python="{}.{}".format(*sys.version_info),
        same_python=needs.same_python,
        libraries=libraries_of(code | own, needs.modules),
        files={f.relative_to(bundle).as_posix(): f.stat().st_size for f in sorted(bundle.rglob("*")) if f.is_file()},
    )
    manifest.save(bundle)
    return Packed(manifest, code | own, needs.modules)


def _write_objects(space: Workspace, solution: Solution, bundle: Path) -> Needs:
    """Only the models with weight, and those that a stack with weight reads. Workers load them, as they may be nets."""
    reads = {name: getattr(run, "members", ()) for name, run in solution.runs.items()}
    names = dict.fromkeys(used for name in solution.weights for used in (*reads[name], name))
    assembly, own, members, jobs = space.assembly, own_files(), {}, []
    with space.workers() as workers:
        for number, name in enumerate(names):
            fits = {f"models/{number}/{fold}": fit for fold, fit in enumerate(solution.runs[name].final_fits)}
            jobs += [workers.submit(_write_fit, fit.folder, bundle / place, own) for place, fit in fits.items()]
            members[name] = Member(list(fits), reads[name])
        blend = members, solution.weights, assembly.blend_mean, solution.decision
        predictor = Predictor(assembly.competition, assembly.pipeline, solution.train.task, *blend, workers.count)
        return reduce(operator.or_, (job.result() for job in jobs), write_portable(predictor, bundle / PLACE, own))


def _write_fit(fit: Path, folder: Path, own: Mapping[str, Path]) -> Needs:
    return write_portable(read_model(fit), folder, own)


def _copy(source: Path, target: Path) -> None:
    """Hidden files, such as a repository's history or a key, stay behind."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"), copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)
