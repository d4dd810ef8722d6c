"""The root folder is the package, which pyproject.toml alone can only express by listing every subpackage."""

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py


class WithoutScripts(build_py):
    def find_package_modules(self, package: str, package_dir: str) -> list[tuple[str, str, str]]:
        modules = super().find_package_modules(package, package_dir)
        return [module for module in modules if package != "flotsam" or module[1] == "__init__"]


shipped = find_namespace_packages(include=["core*", "addon*", "batch*"], exclude=["*__pycache__"])
setup(
    package_dir={"flotsam": "."},
    packages=["flotsam", *(f"flotsam.{name}" for name in shipped)],
    cmdclass={"build_py": WithoutScripts},
)
