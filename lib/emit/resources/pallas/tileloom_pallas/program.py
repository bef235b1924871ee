"""A compiled program: its kernels as `pallas_call`s, in order, on one chip or on a slice."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
from jax.sharding import AbstractDevice, AbstractMesh, Mesh, NamedSharding, PartitionSpec

from .blocks import Ref
from .exchange import Sharded, barrier
from .layout import TYPES, Storage, Tensor
from .ring import Neighbours
from .rows import Rows

Arrays = dict[str, jax.Array]
Body = Callable[..., None]

COMPILED_FOLDER = Path(__file__).resolve().parents[1]
IN_HBM = pl.BlockSpec(memory_space=pl.ANY)


@dataclass(frozen=True)
class Kernel:
    """`body` takes its core's coordinates, the parameters, `storages`, `rings` and `scratch`."""

    body: Body
    plan: str
    cores: dict[str, int]
    storages: tuple[str, ...] = ()
    rings: tuple[str, ...] = ()  # storages whose windows it fills
    scratch: tuple[Any, ...] = ()
    prefetched: tuple[str, ...] = ()  # storages that are also in SMEM
    longest_span: int = 0  # the widest block that spans go to or from
    reaches_chips: bool = False  # besides through its rings
    one_core_at_a_time: bool = False


@dataclass(frozen=True)
class Exchange:
    """`body` takes the storages that it gathers, then those that it collects."""

    body: Body
    gathered: tuple[str, ...] = ()
    collected: tuple[str, ...] = ()


def _shape_of(array: jax.Array) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(array.shape, array.dtype)


@dataclass
class Program:
    storages: dict[str, Storage]
    vmem_bytes: int
    architecture: str = "v5e"
    parameters: dict[str, float] = field(default_factory=dict)
    chips: dict[str, int] = field(default_factory=dict)  # the axes of a slice
    steps: list[Kernel | Exchange] = field(default_factory=list)

    def kernel(self, **fields: Any) -> Callable[[Body], None]:
        return lambda body: self.steps.append(Kernel(body, **fields))

    def exchange(self, **fields: Any) -> Callable[[Body], None]:
        return lambda body: self.steps.append(Exchange(body, **fields))

    @property
    def chip_count(self) -> int:
        return math.prod(self.chips.values())

    @property
    def inputs(self) -> list[str]:
        """The storages that a caller may give: all but a graph's constants."""
        return [name for name, storage in self.storages.items() if not storage.file]

    def __call__(
        self,
        tensors: dict[str, Tensor],
        parameters: dict[str, float] | None = None,
        interpret: pltpu.InterpretParams | None = None,
        mesh: Mesh | None = None,
    ) -> dict[str, Tensor]:
        """Gives the tensors that are written. One that is never read may be left out: it is zero.

        On a slice, `mesh` has the axes of `chips`; by default it holds the first devices.
        """
        for name in tensors.keys() - self.inputs:
            raise ValueError(f"there is no tensor '{name}'; use {', '.join(self.inputs)}")
        for name in (parameters or {}).keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise ValueError(f"there is no parameter '{name}'; the program has {known}")
        library = jnp if any(isinstance(t, jax.Array) for t in tensors.values()) else np
        sent = {name: self._checked(name, tensors.get(name), library) for name in self.storages}
        laid_out = {name: self.storages[name].to_device(sent[name], self.chips) for name in sent}
        values = jnp.array(list((self.parameters | (parameters or {})).values()) or [0], "float32")
        if self.chips and mesh is None:
            mesh = self._first_devices()
        written = self._jitted(interpret, mesh)(laid_out, values)
        return {n: self.storages[n].from_device(array, sent[n]) for n, array in written.items()}

    def export(self) -> str:
        """Lowers the kernels to Mosaic, which needs no TPU, and gives the StableHLO around them."""
        kind = f"TPU{' ' * self.architecture.startswith('v')}{self.architecture}"
        device = AbstractDevice(kind, 1, "tpu")
        mesh = AbstractMesh(tuple(self.chips.values()), tuple(self.chips), abstract_device=device)
        arrays = {
            name: jax.ShapeDtypeStruct(
                storage.device_shape(self.chips),
                storage.device_type,
                sharding=NamedSharding(mesh, self._partition(name)) if self.chips else None,
            )
            for name, storage in self.storages.items()
        }
        values = jax.ShapeDtypeStruct((max(len(self.parameters), 1),), jnp.float32)
        with jax.sharding.use_abstract_mesh(mesh):
            export = jax.export.export(self._jitted(None, mesh), platforms=["tpu"])
            return str(export(arrays, values).mlir_module())

    def _checked(self, name: str, tensor: Tensor | None, library: Any) -> Tensor:
        storage = self.storages[name]
        if storage.file:
            tensor = np.load(COMPILED_FOLDER / storage.file)
        if tensor is None:
            if storage.read:
                raise ValueError(f"the program reads '{name}'; give a tensor for it")
            return library.zeros(storage.shape, TYPES[storage.dtype])
        if tensor.size != storage.elements:
            raise ValueError(f"'{name}' has shape {tensor.shape}; it needs {storage.shape}")
        is_float = jnp.issubdtype(tensor.dtype, jnp.floating)
        if is_float != jnp.issubdtype(TYPES[storage.dtype], jnp.floating):
            raise ValueError(f"'{name}' holds {tensor.dtype}; it needs {storage.dtype}")
        return tensor

    def _first_devices(self) -> Mesh:
        devices = jax.devices()[: self.chip_count]
        if len(devices) < self.chip_count:
            raise ValueError(f"the program needs {self.chip_count} chips; JAX has {len(devices)}")
        return Mesh(np.array(devices).reshape(*self.chips.values()), tuple(self.chips))

    def _partition(self, name: str) -> PartitionSpec:
        return PartitionSpec(*(axes or None for axes in self.storages[name].cuts))

    def _jitted(self, interpret: pltpu.InterpretParams | None, mesh: Any) -> Any:
        run = functools.partial(self._run_on_chip, interpret=interpret or False)
        if not self.chips:
            return jax.jit(run)
        inputs = {name: self._partition(name) for name in self.storages}
        outputs = {name: spec for name, spec in inputs.items() if self.storages[name].written}
        specs = {"in_specs": (inputs, PartitionSpec()), "out_specs": outputs}
        return jax.jit(jax.shard_map(run, mesh=mesh, check_vma=False, **specs))

    def _run_on_chip(self, shards: Arrays, parameters: jax.Array, interpret: Any) -> Arrays:
        copies: Arrays = {}
        for number, step in enumerate(self.steps):
            if isinstance(step, Kernel):
                results = self._call_kernel(step, number, shards | copies, parameters, interpret)
                for name, result in results.items():
                    (copies if name in copies else shards)[name] = result
            else:
                gathered, collected = self._call_exchange(step, number, shards, copies, interpret)
                copies.update(gathered)
                shards.update(collected)
        return {name: shards[name] for name, storage in self.storages.items() if storage.written}

    def _position(self, kernel: Kernel) -> tuple[dict[str, Any], Any]:
        """A core's coordinates, and whether its chip runs the kernel."""
        core, number = {axis: lax.axis_index(axis) for axis in self.chips}, pl.program_id(0)
        takes_part = True
        for axis, size in kernel.cores.items():
            if axis not in self.chips:
                core[axis], number = lax.rem(number, size), lax.div(number, size)
            elif size < self.chips[axis]:
                takes_part &= core[axis] < size
        return core, takes_part

    def _call_kernel(
        self, kernel: Kernel, number: int, arrays: Arrays, parameters: jax.Array, interpret: Any
    ) -> Arrays:
        storages = {name: self.storages[name] for name in kernel.storages}
        written = [name for name, storage in storages.items() if storage.written]
        if not written:
            return {}
        core_count = math.prod(n for axis, n in kernel.cores.items() if axis not in self.chips)
        rings = {name: ring for name in kernel.rings if (ring := storages[name].ring)}
        # The cores of a 7x are separate devices, so one would wait for itself.
        takes_turns = kernel.one_core_at_a_time or (rings and self.architecture == "7x")
        parallel_cores = 1 if takes_turns else core_count
        staging = {
            name: Rows.scratch(storage, kernel.longest_span)
            for name, storage in storages.items()
            if storage.layout == "rows"
        }
        scalars = [jnp.concatenate(storages[n].flat_planes(arrays[n])) for n in kernel.prefetched]

        def body(*refs: Ref) -> None:
            remaining = iter(refs)
            values = next(remaining)
            in_smem = {name: next(remaining) for name in kernel.prefetched}
            shards = {name: next(remaining) for name in storages}
            in_hbm = shards | {name: next(remaining) for name in [*written, *rings]}
            neighbours = []
            for name, ring in rings.items():
                memory = shards[name], in_hbm[name], next(remaining), next(remaining)
                cores = pl.program_id(0), parallel_cores
                neighbours.append(Neighbours(storages[name], ring, self.chips, *memory, *cores))
            for name, shapes in staging.items():
                own = [next(remaining) for _ in shapes]
                in_hbm[name] = Rows(storages[name], in_hbm[name], in_smem.get(name), *own)
            core, takes_part = self._position(kernel)
            arguments = [core, values, *in_hbm.values(), *neighbours, *remaining]
            pl.when(takes_part)(lambda: kernel.body(*arguments))

        if interpret and parallel_cores > 1:
            interpret = replace(interpret, num_cores_or_threads=core_count)
        first = 1 + len(scalars)
        windows = [
            jax.ShapeDtypeStruct(s.padded_shape(s.window, (1, 1, 1)), s.device_type)
            for s in map(storages.__getitem__, rings)
        ]
        in_place = {name: i for i, name in enumerate(written)}
        in_place |= {name: len(written) + i for i, name in enumerate(rings) if rings[name].halo}
        results = pl.pallas_call(
            body,
            name=kernel.body.__name__,
            out_shape=[*(_shape_of(arrays[name]) for name in written), *windows],
            grid_spec=pltpu.PrefetchScalarGridSpec(
                num_scalar_prefetch=first,
                grid=(core_count,),
                in_specs=[IN_HBM] * len(storages),
                out_specs=[IN_HBM] * (len(written) + len(windows)),
                scratch_shapes=[
                    *(s for ring in rings.values() for s in Neighbours.scratch(ring)),
                    *(s for shapes in staging.values() for s in shapes),
                    *kernel.scratch,
                ],
            ),
            input_output_aliases={first + kernel.storages.index(n): i for n, i in in_place.items()},
            compiler_params=pltpu.CompilerParams(
                dimension_semantics=("parallel" if parallel_cores > 1 else "arbitrary",),
                vmem_limit_bytes=self.vmem_bytes,
                collective_id=number if rings or kernel.reaches_chips else None,
            ),
            interpret=interpret,
        )(parameters, *scalars, *(s.with_margins(arrays[n]) for n, s in storages.items()))
        return dict(zip(written, results, strict=False))

    def _call_exchange(
        self, exchange: Exchange, number: int, shards: Arrays, working: Arrays, interpret: Any
    ) -> tuple[Arrays, Arrays]:
        """Gives the working copies that were gathered, and the shards that were collected."""
        gathered, collected = exchange.gathered, exchange.collected
        names = gathered + collected
        # For each storage in turn: gathering maps a shard to a working copy; collecting maps a
        # shard and a working copy to that shard and an inbox.
        inputs: list[jax.Array] = []
        outputs: list[jax.ShapeDtypeStruct] = []
        aliases = {}
        for name in names:
            storage, shard = self.storages[name], shards[name]
            if name in gathered:
                inputs += [shard]
                outputs += [jax.ShapeDtypeStruct(storage.device_shape(self.chips), shard.dtype)]
            else:
                aliases[len(inputs)] = len(outputs)
                inputs += [shard, working[name]]
                inbox = jax.ShapeDtypeStruct((self.chip_count, *shard.shape), shard.dtype)
                outputs += [_shape_of(shard), inbox]

        def body(*refs: Ref) -> None:
            ins, outs = iter(refs), iter(refs[len(inputs) :])
            views = []
            for name, own in zip(names, refs[len(inputs) + len(outputs) :], strict=True):
                shard = next(ins)
                if name in gathered:
                    memory = shard, next(outs), None
                else:
                    memory = next(outs), next(ins), next(outs)
                views.append(Sharded(self.storages[name], self.chips, *memory, *own))
            barrier(self.chips)
            exchange.body(*views)

        results = pl.pallas_call(
            body,
            name=exchange.body.__name__,
            out_shape=outputs,
            in_specs=[IN_HBM] * len(inputs),
            out_specs=[IN_HBM] * len(outputs),
            scratch_shapes=[Sharded.scratch(self.storages[n], shards[n].shape) for n in names],
            input_output_aliases=aliases,
            compiler_params=pltpu.CompilerParams(
                collective_id=number, vmem_limit_bytes=self.vmem_bytes
            ),
            interpret=interpret,
        )(*inputs)
        return (
            dict(zip(gathered, results, strict=False)),
            dict(zip(collected, results[len(gathered) :: 2], strict=True)),
        )
