"""Print the pins for `make floors`: each dependency at its lower bound, and the data sets."""

import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    for requirement in project["dependencies"]:
        name, bounds = requirement.split(">=")
        print(f"{name}=={bounds}")
    print(*project["optional-dependencies"]["datasets"], sep="\n")
