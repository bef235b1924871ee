#!/usr/bin/env python3
"""Compiles and links this folder's kernels with Tenstorrent's RISC-V compiler, and checks that they
fit their processors. Needs no device: it stands in for the just-in-time build of Metalium 0.59,
whose limits are otherwise checked only when a kernel is loaded.
"""

import argparse
import concurrent.futures
import dataclasses
import json
import os
import pathlib
import struct
import subprocess
import sys

FOLDER = pathlib.Path(__file__).resolve().parent


@dataclasses.dataclass(frozen=True)
class Chip:
    family: str
    flags: str
    defines: str  # what the runtime would learn from the device


CHIPS = {
    "wormhole_b0": Chip(
        "wormhole",
        "-mcpu=tt-wh",
        "ARCH_WORMHOLE NUM_DRAM_BANKS=12 IS_NOT_POW2_NUM_DRAM_BANKS=1 NUM_L1_BANKS=64 "
        "LOG_BASE_2_OF_NUM_L1_BANKS=6 PCIE_NOC_X=0 PCIE_NOC_Y=3 DISPATCH_MESSAGE_ADDR=0xffb70088",
    ),
    "blackhole": Chip(
        "blackhole",
        "-mcpu=tt-bh -fno-rvtt-sfpu-replay",
        "ARCH_BLACKHOLE NUM_DRAM_BANKS=8 LOG_BASE_2_OF_NUM_DRAM_BANKS=3 NUM_L1_BANKS=130 "
        "IS_NOT_POW2_NUM_L1_BANKS=1 PCIE_NOC_X=19 PCIE_NOC_Y=24 DISPATCH_MESSAGE_ADDR=0xffb70438",
    ),
}
MOVERS = ["ncrisc", "brisc"]
COMPUTE_STAGES = {"trisc0": "unpack", "trisc1": "math", "trisc2": "pack"}
WARNINGS = (
    "-Wall -Werror -Wno-unknown-pragmas -Wno-deprecated-declarations -Wno-unused-variable "
    "-Wno-unused-function -Wno-error=multistatement-macros -Wno-error=parentheses "
    "-Wno-error=unused-but-set-variable"
)
# Metalium's number for a format, and the bytes of a tile.
FORMATS = {
    "fp32": (0, 4096),
    "fp16": (1, 2048),
    "bf16": (5, 2048),
    "bfp8": (6, 1088),
    "bfp4": (7, 576),
    "i1": (30, 1024),
    "i8": (30, 1024),
    "i16": (9, 2048),
    "i32": (8, 4096),
    "i64": (8, 4096),
    None: (255, 1088),
}
TF32 = 4
FIDELITIES = {"lofi": 0, "hifi2": 2, "hifi3": 3, "hifi4": 4}
CIRCULAR_BUFFERS = 32
# The code of all five processors shares this space with the run-time arguments, the semaphores and
# the circular buffers' descriptions.
PROGRAM_LIMIT_BYTES = 69 * 1024


class Failure(Exception):
    pass


class Toolchain:
    def __init__(self, home, architecture, firmware_folder):
        self.home, self.architecture, self.chip = home, architecture, CHIPS[architecture]
        self.firmware_folder = firmware_folder / architecture
        self.sources = home / "tt_metal/hw/firmware/src"

    def call(self, tool, folder, *arguments):
        program = self.home / f"runtime/sfpi/compiler/bin/riscv32-tt-elf-{tool}"
        done = subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise Failure(done.stderr or f"{program} ended with status {done.returncode}")
        return done.stdout

    def include_flags(self):
        family, architecture = self.chip.family, self.architecture
        own = [
            "",
            "include",
            "api",
            "api/tt-metalium",
            "hostdevcommon/api",
            "hw/firmware/src",
            "hw/inc",
            "hw/inc/debug",
            f"hw/inc/{family}",
            f"hw/inc/{family}/noc",
            f"hw/inc/{family}/{architecture}_defines",
        ]
        own += [
            f"hw/ckernels/{architecture}/metal/{part}"
            for part in ("common", "llk_io", "llk_api", "llk_api/llk_sfpu")
        ]
        own += [
            f"third_party/tt_llk/tt_llk_{architecture}/{part}" for part in ("common/inc", "llk_lib")
        ]
        folders = [".", self.home, self.home / "runtime/sfpi/include"]
        return [
            f"-I{folder}" for folder in folders + [self.home / "tt_metal" / part for part in own]
        ]

    def libraries(self, processor, kind):
        names = (
            ["substitutes"] + ["tmu-crt0"] * (kind == "firmware") + ["noc"] * (processor == "brisc")
        )
        if processor == "ncrisc" and self.chip.family == "wormhole":
            names += (
                ["wh-iram-trampoline", "tdma_xmov"] if kind == "firmware" else ["wh-iram-start"]
            )
        return [self.home / f"runtime/hw/lib/{self.chip.family}/{name}.o" for name in names]

    def build(self, folder, processor, kind, defines, link_flags=()):
        """Compiles and links the "firmware" or the "kernel" of one processor."""
        defines = [*defines, *self.chip.defines.split(), "TENSIX_FIRMWARE", "LOCAL_MEM_EN=0"]
        flags = [
            *self.chip.flags.split(),
            "-std=c++17",
            "-flto=auto",
            "-ffast-math",
            "-fno-exceptions",
        ]
        if processor in MOVERS:
            stem = processor
            flags += ["-Os" if kind == "firmware" else "-O2", "-fno-tree-loop-distribute-patterns"]
            defines += [f"COMPILE_FOR_{processor.upper()}"]
        else:
            stem, stage = "trisc", COMPUTE_STAGES[processor]
            flags += ["-O3"]
            defines += [
                f"UCK_CHLKC_{stage.upper()}",
                f"NAMESPACE=chlkc_{stage}",
                f"COMPILE_FOR_TRISC={processor[-1]}",
            ]
        source = self.sources / (f"{stem}.cc" if kind == "firmware" else f"{stem}k.cc")
        script = self.home / f"runtime/hw/toolchain/{self.chip.family}/{kind}_{processor}.ld"
        output = folder / f"{processor}.elf"
        self.call(
            "g++",
            folder,
            *flags,
            "-fno-use-cxa-atexit",
            *WARNINGS.split(),
            *self.include_flags(),
            *(f"-D{define}" for define in defines),
            "-c",
            source,
            "-o",
            f"{processor}.o",
        )
        self.call(
            "g++",
            folder,
            *flags,
            "-nostartfiles",
            "-Wl,-z,max-page-size=16,-z,common-page-size=16",
            f"-T{script}",
            *link_flags,
            f"{processor}.o",
            *self.libraries(processor, kind),
            "-o",
            output,
        )
        return output

    def firmware(self, processor):
        """Kernels are linked against the firmware's symbols, which they may override."""
        symbols = self.firmware_folder / f"{processor}_symbols.elf"
        if not symbols.exists():
            self.firmware_folder.mkdir(parents=True, exist_ok=True)
            linked = self.build(self.firmware_folder, processor, "firmware", ["FW_BUILD"])
            self.call(
                "objcopy",
                self.firmware_folder,
                "--wildcard",
                "--weaken-symbol=!__fw_export_*",
                "--weaken-symbol=!__global_pointer$",
                "--weaken-symbol=*",
                linked,
            )
            linked.rename(symbols)
        return symbols

    def kernel(self, folder, processor, thread):
        defines = ["KERNEL_BUILD", "KERNEL_COMPILE_TIME_ARGS=", "NOC_MODE=0"]
        if "network" in thread:
            defines.append(f"NOC_INDEX={thread['network']}")
        return self.build(
            folder,
            processor,
            "kernel",
            defines,
            [f"-Wl,--just-symbols={self.firmware(processor)}", "-Wl,--emit-relocs"],
        )


def array(ctype, name, values):
    return f"constexpr {ctype} {name}[{CIRCULAR_BUFFERS}] = {{{', '.join(map(str, values))}}};\n"


def generated_headers(kernel):
    """What Metalium writes for a kernel from its circular buffers and compute settings."""
    by_index = {buffer["index"]: buffer["format"] for buffer in kernel["buffers"]}
    names = [by_index.get(index) for index in range(CIRCULAR_BUFFERS)]
    stored = [FORMATS[name][0] for name in names]
    wide, fidelity = kernel["wide_accumulator"], FIDELITIES[kernel["fidelity"]]
    unpacked = [
        (TF32 if wide else FORMATS["bf16"][0]) if name == "fp32" else FORMATS[name][0]
        for name in names
    ]
    headers = {
        "unpack_data_format": array("std::int32_t", "unpack_src_format", stored)
        + array("std::int32_t", "unpack_dst_format", unpacked),
        "pack_data_format": array("unsigned char", "pack_src_format", stored)
        + array("unsigned char", "pack_dst_format", stored),
        "dst_accum_mode": f"constexpr bool DST_ACCUM_MODE = {json.dumps(wide)};\n",
        "dst_sync_mode": "#define DST_SYNC_MODE DstSync::SyncHalf\n",
        "math_approx_mode": f"constexpr bool APPROX = {json.dumps(kernel['approximate'])};\n",
        "math_fidelity": f"constexpr std::int32_t MATH_FIDELITY = {fidelity};\n",
    }
    shape = dict(
        tile_num_faces=4,
        partial_face=0,
        tile_face_r_dim=16,
        narrow_tile=0,
        tile_r_dim=32,
        tile_c_dim=32,
    )
    for side in "pack", "unpack":
        arrays = [
            array("uint8_t", f"{side}_{name}", [value] * CIRCULAR_BUFFERS)
            for name, value in shape.items()
        ]
        sizes = array("uint16_t", f"{side}_tile_size", [FORMATS[name][1] for name in names])
        headers[f"{side}_tile_dims"] = "".join(arrays) + sizes
    return {f"chlkc_{name}.h": "#pragma once\n" + text for name, text in headers.items()}


def write_build_folder(folder, kernel, thread):
    include = f'#include "{FOLDER / thread["source"]}"\n'
    files = {**generated_headers(kernel), "kernel_includes.hpp": include}
    for stage in COMPUTE_STAGES.values():
        files[f"chlkc_{stage}.cpp"] = f"#define TRISC_{stage.upper()}\n{include}"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def sizes_and_limits(path):
    """(bytes, limit) of the code, then of the data. The linker script records the limits in a
    section named .phdrs, for the loader."""
    elf = path.read_bytes()
    segments_at, sections_at = struct.unpack_from("<II", elf, 28)
    segment_bytes, segment_count, section_bytes, section_count, names_index = struct.unpack_from(
        "<5H", elf, 42
    )
    segments = [
        struct.unpack_from("<I16xI", elf, segments_at + i * segment_bytes)
        for i in range(segment_count)
    ]
    sections = [
        struct.unpack_from("<I12xI", elf, sections_at + i * section_bytes)
        for i in range(section_count)
    ]
    names_at = sections[names_index][1]
    limits_at = next(at for name, at in sections if elf.startswith(b".phdrs\0", names_at + name))
    loaded = [size for kind, size in segments if kind == 1]
    return list(zip([*loaded, 0], struct.unpack_from("<II", elf, limits_at), strict=False))


def check_kernel(toolchain, pool, folder, kernel):
    """Prints the kernel's sizes. Returns whether they are within the limits."""
    builds = []
    for thread in kernel["threads"]:
        write_build_folder(folder / thread["name"], kernel, thread)
        for processor in [MOVERS[thread["mover"]]] if "mover" in thread else COMPUTE_STAGES:
            builds.append(
                (
                    thread,
                    processor,
                    pool.submit(toolchain.kernel, folder / thread["name"], processor, thread),
                )
            )
    problems = []
    # Each thread has its own copy of the arguments; the other two take 16 bytes an entry.
    total = 4 * len(kernel["arguments"]) * len(kernel["threads"]) + 16 * len(kernel["semaphores"])
    total += 16 * (1 + max((buffer["index"] for buffer in kernel["buffers"]), default=-1))
    for thread, processor, build in builds:
        (code, code_limit), (data, data_limit) = sizes_and_limits(build.result())
        print(
            f"{thread['source']} on {processor}: code {code} of {code_limit} bytes, "
            f"data {data} of {data_limit}"
        )
        total += code + data
        if code > code_limit or data > data_limit:
            problems.append(f"{thread['source']}: error: the kernel is too large for {processor}")
    print(f"{kernel['name']} in all: {total} of {PROGRAM_LIMIT_BYTES} bytes")
    if total > PROGRAM_LIMIT_BYTES:
        problems.append(f"error: the threads of {kernel['name']} are too large together")
    for problem in problems:
        print(problem, file=sys.stderr)
    return not problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=pathlib.Path, required=True, help="Metalium's tree")
    parser.add_argument("--build", type=pathlib.Path, default=FOLDER / "build")
    parser.add_argument(
        "--firmware", type=pathlib.Path, help="a folder in which to keep the firmware between calls"
    )
    options = parser.parse_args()
    manifest = json.loads((FOLDER / "manifest.json").read_text())
    if manifest["architecture"] not in CHIPS:
        sys.exit(f"error: Metalium has no architecture `{manifest['architecture']}`")
    build = options.build.resolve()
    toolchain = Toolchain(
        options.home.resolve(),
        manifest["architecture"],
        (options.firmware or build / "firmware").resolve(),
    )
    if not (toolchain.sources / "brisck.cc").exists():
        sys.exit(
            f"error: {options.home} is not Metalium 0.59; "
            "other releases check kernels when they run them"
        )
    try:
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            fits = [
                check_kernel(toolchain, pool, build / "kernels" / kernel["name"], kernel)
                for kernel in manifest["kernels"]
            ]
    except (Failure, OSError) as failure:
        sys.exit(f"{failure}\nerror: the kernels do not build")
    return 0 if all(fits) else 1


if __name__ == "__main__":
    sys.exit(main())
