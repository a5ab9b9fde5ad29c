"""The files that a study file names. None may lie outside its folder."""

from pathlib import Path

from categorylab.experiment_server.study.mistakes import Place, likeliest


class StudyFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.stamps: dict[Path, object] = {}  # of every file asked for, whether or not it was there
        self.rows: dict[Place, str] = {}  # where each item from a spreadsheet is written

    def watch(self, file: Path) -> None:
        self.stamps[file] = _stamp(file)

    def has_changed(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self.stamps.items())

    def read(self, path: str, most_bytes: int) -> bytes:
        file = self.root / path.replace("\\", "/")
        try:
            if not file.resolve().is_relative_to(self.root.resolve()):
                raise ValueError(f"{path} lies outside the study's folder; copy it in")
            self.watch(file)
            if not file.is_file():
                beside = [other.name for other in sorted(file.parent.glob("[!.]*.*"))]
                meant = likeliest(file.name, beside)
                hint = f"did you mean `{meant}`?" if meant else "put it there, or correct the path"
                raise ValueError(f"there is no file {file}; {hint}")
            if (size := file.stat().st_size) > most_bytes:
                raise ValueError(
                    f"{path} has {size / 2**20:.1f} MB, and the limit is {most_bytes / 2**20:g} "
                    "MB; save it smaller"
                )
            return file.read_bytes()
        except (OSError, RuntimeError) as error:
            raise ValueError(f"{path} cannot be read: {error}") from error


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
