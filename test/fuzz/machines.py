"""Random machines: a shipped one, with other parts and other values."""

from dataclasses import dataclass

# By name: where the first core is, and what the firmware takes of its memory.
TENSTORRENT = {
    "wormhole-n150": ((1, 1), 97248),
    "blackhole-p150": ((1, 2), 98304),
    "mesh-4x4": ((1, 0), 65536),
    "ring-16": ((0,), 65536),
    "triple-ring-32x2": ((1, 0), 0),
}
TPUS = ["tpu-v4", "tpu-v5e", "tpu-v5p", "tpu-v6e", "tpu-7x"]
SLICES = ["2x1", "3x1", "4x1", "5x1", "2x2", "2x2", "3x2", "4x2", "2x2x2"]
ONE_MOVER = '<mover name="writer" remove="true"/>'
THIRD_MOVER = '<mover name="third" network="{}" issue="20" code_size="16 KiB"/>'


@dataclass(frozen=True)
class Machine:
    base: str
    parts: tuple = ()  # of XML
    settings: tuple = ()  # for --set
    slice: str = ""
    grid: tuple = ()  # as it was drawn; only to place tensors
    traits: frozenset = frozenset()

    @property
    def is_tpu(self):
        return self.base in TPUS

    def options(self, folder):
        name = self.base
        if self.parts:
            name = folder / "machine.xml"
            opening = f'<hardware version="1" name="random" extends="{self.base}">'
            name.write_text("\n".join([opening, *self.parts, "</hardware>\n"]))
        name = f"{name}-{self.slice}" if self.slice else str(name)
        return [("hw", name), *(("set", setting) for setting in self.settings)]


class Draft:
    def __init__(self, rng):
        self.rng = rng
        self.parts, self.settings, self.traits = [], [], set()

    def maybe(self, probability, trait, path, *values):
        if self.rng.random() < probability:
            self.settings.append(f"{path}={self.rng.choice(values)}")
            self.traits |= {trait} - {None}

    def add(self, trait, part):
        self.parts.append(part)
        self.traits.add(trait)

    def finish(self, base, grid, slice=""):
        traits = frozenset(self.traits)
        return Machine(base, tuple(self.parts), tuple(self.settings), slice, tuple(grid), traits)


def draw_grid(draft, base):
    rng, first = draft.rng, TENSTORRENT[base][0]
    grid = [rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8]) for _ in first]
    if rng.random() < 0.05:
        grid = [1] * len(grid)
    draft.settings += [f"{name}.cores={size}" for name, size in zip("xy", grid, strict=False)]
    draft.settings += ["y.min_nodes=3"] * (base == "triple-ring-32x2")
    draft.traits |= {"one core"} if max(grid) == 1 else set()
    draft.traits |= {"odd grid"} if any(size % 2 and size > 1 for size in grid) else set()
    if base != "triple-ring-32x2" and min(grid) > 2 and rng.random() < 0.35:
        places = {",".join(str(at + rng.randrange(3)) for at in first) for _ in range(2)}
        draft.maybe(1, "disabled cores", "disabled", " ".join(sorted(places)))
        return [size - len(places) for size in grid]
    return grid


def draw_tenstorrent(rng):
    base, draft = rng.choice([*TENSTORRENT, "mesh-4x4"]), Draft(rng)
    networks = ["rings"] if base == "triple-ring-32x2" else ["noc0", "noc1"]
    grid = draw_grid(draft, base)
    if (roll := rng.random()) < 0.14:
        part = ONE_MOVER if roll < 0.07 else THIRD_MOVER.format(rng.choice(networks))
        draft.add("one or three movers", part)
    sizes = [TENSTORRENT[base][1] + (kib << 10) for kib in (48, 64, 96, 128, 192)]
    draft.maybe(0.25, "tiny memory", "local_memory.size", *sizes)
    draft.maybe(0.07, None, "local_memory.buffers", 10, 12, 16)
    draft.maybe(0.07, None, "local_memory.semaphores", 1, 2, 4)
    draft.maybe(0.2, "no multicast", "network.multicast", "false")
    draft.maybe(0.1, None, f"{rng.choice(networks)}.multicast", "false")
    draft.maybe(0.3, None, "offchip_memory.banks", 1, 2, 3, 5, 7)
    draft.maybe(0.1, None, "offchip_memory.read_alignment", 16, 32, 64)
    draft.maybe(0.1, None, "offchip_memory.write_alignment", 32, 64)
    draft.maybe(0.15, None, "matrix_unit.wide_registers", 4, 6, 8, 16)
    # Threads and networks of very different speeds meet in other orders.
    draft.maybe(0.15, None, f"{rng.choice(networks)}.hop_latency", 1, 300)
    draft.maybe(0.1, None, "network.packet", 256, 1024)
    draft.maybe(0.1, None, "reader.issue", 1, 500)
    draft.maybe(0.1, None, "matrix_unit.handoff", 1, 5000)
    draft.traits.add("Tenstorrent")
    return draft.finish(base, grid)


def draw_tpu(rng):
    base, draft, shape, sides = rng.choice(TPUS), Draft(rng), "", []
    if rng.random() < 0.45:
        shape = rng.choice(SLICES)
        sides = [int(side) for side in shape.split("x")]
        wrap_side = rng.choice([0, *sides])
        draft.add("slice", f'<slices shapes="{shape}" wrap_side="{wrap_side}" cube_side="0"/>')
    draft.maybe(0.3, None, "core.cores", 1, 2, 3)
    draft.maybe(0.3, "tiny memory", "local_memory.size", "768KiB", "1MiB", "2MiB", "4MiB")
    draft.maybe(0.1, None, "local_memory.scalar_size", "256KiB", "512KiB")
    draft.maybe(0.1, None, "offchip_memory.latency", 1, 20000)
    draft.maybe(0.1, None, "dma.issue", 1, 500)
    draft.traits.add("TPU")
    return draft.finish(base, sides, shape)


def draw_machine(rng, is_tpu):
    return draw_tpu(rng) if is_tpu else draw_tenstorrent(rng)


def draw_shipped_chip(rng):
    """What the vendor's simulator can run."""
    return Machine(rng.choice(["wormhole-n150", "blackhole-p150"]), grid=(8, 8))
