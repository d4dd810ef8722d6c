"""The zip and the pip package, built and installed as a user would."""

import json
import shutil
import tomllib
import zipfile
from pathlib import Path

import pytest
from flotsam.core.compute.internals import COMMON_PROCESSOR, target_name
from flotsam.devtools import packages, pythons, wine
from flotsam.devtools.environments import BARE_NEWEST, BARE_OLDEST, NEWEST
from flotsam.devtools.shell import ROOT, run

pytestmark = pytest.mark.packaging


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return packages.build_wheel(tmp_path_factory.mktemp("wheel"), [packages.this_platform()])


@pytest.fixture(scope="module")
def extensions(wheel):
    return {
        each: packages.build_extension(wheel, packages.this_platform(), each, wheel.parent) for each in packages.PYTHONS
    }


@pytest.fixture
def empty_cache(tmp_path):
    """Variables under which nothing may be compiled, on a processor that kernels are shipped for."""
    is_common = COMMON_PROCESSOR in target_name()
    yield {"FLOTSAM_KERNEL_CACHE": tmp_path / "kernels"} if is_common else {}
    assert [file.name for file in tmp_path.glob("kernels/**/*.bin")] == []


def bake_with_the_zip(blender, extension, folder, variables):
    (folder / "user").mkdir()
    script, user = Path(__file__).with_name("bake_with_the_zip.py"), {"BLENDER_USER_RESOURCES": folder / "user"}
    blender.run(script, extension, folder, cwd=folder, more=user | variables, quiet=True)
    assert (folder / "finished").exists()


def tracked_files():
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", quiet=True)
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]


@pytest.mark.parametrize("python", packages.PYTHONS)
def test_the_zip_holds_the_product_and_the_samples_and_nothing_else(extensions, python):
    extension = extensions[python]
    assert extension.stat().st_size < 120e6
    shipped = {name for name in tracked_files() if name.startswith(("core/", "addon/", "batch/"))}
    shipped |= {f"sample_blends/{file.name}" for file in (ROOT / "sample_blends").glob("*.blend")}
    with zipfile.ZipFile(extension) as archive:
        held = {name for name in archive.namelist() if not (name.endswith("/") or name.startswith("kernels/"))}
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    wheels = {name.removeprefix("./") for name in manifest["wheels"]}
    assert held == shipped | wheels | {"__init__.py", "LICENSE", "blender_manifest.toml"}
    bundled = {(Path(name).name.split("-")[0], name.split("-")[2]) for name in wheels}
    bundled.remove(("threadpoolctl", "py3"))
    assert bundled == {(each, f"cp{python.replace('.', '')}") for each in ("numba", "llvmlite", "scipy", "manifold3d")}
    assert manifest["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


@pytest.mark.parametrize("blender", [BARE_OLDEST, BARE_NEWEST], ids=lambda environment: environment.name)
def test_the_zip_bakes_at_once_in_a_blender_without_numba(extensions, blender, tmp_path, empty_cache):
    bake_with_the_zip(blender, extensions[blender.python], tmp_path, empty_cache)


@pytest.mark.wine
def test_so_does_the_zip_for_windows(tmp_path, empty_cache):
    wheel = packages.build_wheel(tmp_path, ["windows-x64"])
    extension = packages.build_extension(wheel, "windows-x64", wine.BARE_WINDOWS.python, tmp_path)
    assert extension.stat().st_size < 120e6
    bake_with_the_zip(wine.BARE_WINDOWS, extension, tmp_path, empty_cache)


def test_the_repository_offers_each_blender_one_zip(extensions):
    offered = json.loads(packages.build_repository(extensions["3.11"].parent).read_text())["data"]
    assert sorted((each["blender_version_min"], each["blender_version_max"]) for each in offered) == sorted(
        packages.PYTHONS.values()
    )


def test_the_wheel_bakes_a_sample_outside_the_checkout(wheel, tmp_path, empty_cache):
    place = tmp_path / "environment"
    BARE_NEWEST.create(
        place, f"flotsam-physics[blender] @ {wheel.as_uri()}", "-c", "devtools/requirements/bundled-3.13.txt"
    )
    sample = next(place.glob("**/site-packages/flotsam/sample_blends/flag.blend"))
    command = ["bake", sample, "-o", "out.blend", "--frames", "1:4", "--report", "report.json"]
    run(pythons.program(place, "flotsam"), *command, cwd=tmp_path, quiet=True, more=empty_cache)
    assert json.loads((tmp_path / "report.json").read_text())["shots"][0]["outcome"] == "baked"
    assert (tmp_path / "out.blend").exists()


def test_pip_installs_the_same_sources_from_a_git_url_and_they_bake(wheel, tmp_path):
    repository, target = tmp_path / "any name", tmp_path / "installed"
    for name in tracked_files():  # the working tree, so that changes are tested before they are committed
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "--all"], [*author, "commit", "--no-verify", "-m", "All"]):
        run("git", *step, cwd=repository, quiet=True)
    pip = [pythons.program(pythons.installer(), "python"), "-m", "pip", "--python", NEWEST.program()]
    run(*pip, "install", "--no-deps", "--no-compile", "--target", target, f"git+{repository.as_uri()}", quiet=True)

    installed = {file.relative_to(target).as_posix() for file in (target / "flotsam").rglob("*") if file.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if name.startswith("flotsam/")}
    assert installed == {name for name in packed if not name.startswith("flotsam/kernels/")}
    bake = f"from flotsam.batch import cli; assert cli.__file__.startswith({str(target)!r}); exit(cli.main())"
    command = ["bake", target / "flotsam" / "sample_blends" / "flag.blend", "-o", "out.blend", "--frames", "1:4"]
    NEWEST.run("-c", bake, *command, cwd=tmp_path, more={"PYTHONPATH": target}, quiet=True)
    assert (tmp_path / "out.blend").exists()
