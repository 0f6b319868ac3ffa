"""Copying the course to a student's directory."""

from pathlib import Path


def get_course_directory() -> Path:
    """Return the notebooks' directory: in the installed package, or beside it in a clone."""
    package_directory = Path(__file__).resolve().parent
    for directory in (package_directory / "notebooks", package_directory.parents[1] / "notebooks"):
        if any(directory.glob("*.ipynb")):
            return directory
    raise ValueError("this installation has no notebooks; install idmodels again")


def copy_course(directory: Path) -> tuple[list[Path], list[Path]]:
    """Copy the course into `directory`. Returns the new files, and those left as they were."""
    if directory.exists() and not directory.is_dir():
        raise ValueError(f"{directory} is a file; name a directory for the course")
    source = get_course_directory()
    copied, kept = [], []
    for file in sorted(source.rglob("*")):
        name = file.relative_to(source)
        if file.is_file() and not any(part.startswith((".", "__")) for part in name.parts):
            is_new = create_file(directory / name, file.read_bytes())
            copied += [directory / name] * is_new
            kept += [directory / name] * (not is_new)
    return copied, kept


def create_file(path: Path, content: bytes) -> bool:
    """Write `content` unless `path` exists, and return True if so. A failure leaves no file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    try:
        path.write_bytes(content)
    except BaseException:
        path.unlink()
        raise
    return True
