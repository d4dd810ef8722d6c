"""How a mesh is cut."""

from dataclasses import dataclass

MOST_CHUNKS = 25_000
MOST_LEVELS = 4
DENSITY = 2400.0  # kg/m³: a fractured object starts as concrete
MOST_TRIANGLES = 20_000_000  # in all chunks together

TOO_MANY_CHUNKS = f"it would have over {MOST_CHUNKS:,} chunks, which is the limit."

_TRIANGLES_PER_CELL = 50  # a random Voronoi cell has 27 corners


@dataclass(frozen=True)
class FractureSettings:
    """Places and axes are those of the mesh that is cut."""

    chunks: int = 100
    levels: int = 1
    pattern: str = "UNIFORM"
    seed: int = 1
    fill: str = "AUTO"  # or SOLID, or SHELL
    thickness: float = 0.0  # m, of a shell; 0 takes a hundredth of the mesh's size
    focus: tuple[float, float, float] | None = None  # FOCUSED and RADIAL; None is the middle
    spread: float = 0.25  # FOCUSED and CLUSTERED: the size of a dense region, as a fraction of the mesh's
    clusters: int = 6
    grain: int | None = None  # SPLINTERS: the axis along the fibres; None is the longest direction
    stretch: float = 8.0  # SPLINTERS: length over width
    brick_size: tuple[float, float, float] | None = None  # m: length, depth, height; None follows from `chunks`
    up: int = 2  # BRICKS: the axis across the courses
    roughness: float = 0.0  # 0 to 1
    detail: int = 3  # segments along each edge of a rough face
    refinement: float = 0.5  # chunks that are added around `Source.hits`, over `chunks`


def expected_triangles(settings: FractureSettings, source_triangles: int) -> int:
    """A rough count, for the budget."""
    per_cell = _TRIANGLES_PER_CELL * (1.6 * settings.detail**2 if settings.roughness else 1)
    along_cracks = 12 * (source_triangles * settings.chunks ** (2 / 3)) ** 0.5
    return int(source_triangles + along_cracks + 0.8 * per_cell * settings.chunks)
