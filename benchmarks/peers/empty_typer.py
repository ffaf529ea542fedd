import typer
import yaml  # noqa: F401

typer.run(lambda: None)
