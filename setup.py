"""Puts the stages, the presets and a new study's files into a wheel, so that they exist once."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithPipeline(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        packaged = Path(self.build_lib, "alzfuse/_pipeline")
        shutil.rmtree(packaged, ignore_errors=True)
        for file in pipeline_files():
            (packaged / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, packaged / file)

    def get_source_files(self) -> list[str]:
        """What a source distribution holds."""
        return super().get_source_files() + [str(file) for file in pipeline_files()]


def pipeline_files() -> list[Path]:
    names = ["dvc.yaml", "docker/launch", ".dvc/plots", "params.yaml", "presets", "stages"]
    names += [".gitignore", ".dvcignore", ".gitattributes"]
    paths = [path for name in names for path in (Path(name), *Path(name).rglob("*"))]
    return [path for path in paths if path.is_file() and "__pycache__" not in path.parts]


setup(cmdclass={"build_py": BuildWithPipeline})
