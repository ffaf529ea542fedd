"""The sample specs and their data."""

from pathlib import Path

from bayescli.spec.labels import Labels

PREFIX = "example:"


def samples() -> dict[str, Path]:
    """Specs by their stem, data files by their whole name."""
    package = Path(__file__).parent.parent
    folder = package / "sample_specs"
    # A wheel carries the folder inside the package; a checkout has it beside.
    files = sorted((folder if folder.is_dir() else package.parent / "sample_specs").iterdir())
    return {file.name.removesuffix(".yaml"): file for file in files if file.suffix in (".yaml", ".csv")}


def sample(name: str) -> Path:
    known = samples()
    return known[Labels(known, "example").require(name.removesuffix(".yaml"))]


def locate(name: str) -> str:
    """The path of a file named on the command line or in a spec."""
    return str(sample(name.removeprefix(PREFIX))) if name.startswith(PREFIX) else name
