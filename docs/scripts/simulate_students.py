"""Write the simulated students in sample_specs/. None of them is a real person."""

import random
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "sample_specs"


def clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def students(seed: int, count: int) -> str:
    draw = random.Random(seed)
    lines = ["id,sat,hgpa,cgpa"]
    for number in range(count):
        ability = draw.gauss(0, 1)
        sat = clipped(1010 + 170 * ability + draw.gauss(0, 130), 400, 1600)
        hgpa = clipped(2.6 + 0.55 * ability + draw.gauss(0, 0.45), 0.5, 4)
        cgpa = clipped(2.1 + 0.0013 * (sat - 1010) + 0.42 * (hgpa - 2.6) + draw.gauss(0, 0.6), 0, 4)
        lines.append(f"{seed}{number:03},{round(sat, -1):.0f},{hgpa:.2f},{cgpa:.2f}")
    return "\n".join(lines) + "\n"


FILES = {"students.csv": students(1, 120), "new_students.csv": students(2, 60)}

if __name__ == "__main__":
    for name, text in FILES.items():
        (FOLDER / name).write_text(text)
