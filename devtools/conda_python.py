"""Run in the `conda` environment as `conda_python.py VERSION FOLDER`: unpacks conda-forge's Python for Windows.

That one brings Microsoft's C runtime, and Wine's own lacks functions that scipy calls.
"""

import asyncio
import sys

import rattler


async def main(version: str, folder: str) -> None:
    records = await rattler.solve(["conda-forge"], [f"python={version}"], platforms=["win-64", "noarch"])
    await rattler.install(records, folder, platform=rattler.Subdir("win-64"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
