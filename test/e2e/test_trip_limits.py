"""A loop whose end is loaded takes its limit from a load that its mask cannot turn off."""

import json

import pytest
from product import answer

SEGMENT_SUMS = """
tt.func public @sums(%x: !tt.ptr<f32>, %starts: !tt.ptr<i32>, %out: !tt.ptr<f32>) {{
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %id = tt.get_program_id x : i32
  %first = tt.addptr %starts, %id : !tt.ptr<i32>, i32
  %next = tt.addptr %first, %c1 : !tt.ptr<i32>, i32
  %start = tt.load %first : !tt.ptr<i32>
  %end = tt.load %next : !tt.ptr<i32>
  %far = arith.muli %end, %c4 : i32
  %length = arith.subi %end, %start : i32
  %padded = arith.addi %length, %c3 : i32
  %blocks = arith.divsi %padded, %c4 : i32
  %sum = scf.for %i = {loop} iter_args(%before = %zero) -> (f32) : i32 {{
    %lane = arith.addi %i, %c0 : i32
    %done = arith.muli %i, %c4 : i32
    %left = arith.subi %length, %done : i32
    %block = arith.addi %start, %done : i32
    %back = arith.subi %end, %lane : i32
    %mask = arith.cmpi slt, {mask} : i32
    %address = tt.addptr %x, {offset} : !tt.ptr<f32>, i32
    %value = tt.load %address, %mask, %one : !tt.ptr<f32>
    %after = arith.addf %before, %value : f32
    scf.yield %after : f32
  }}
  %target = tt.addptr %out, %id : !tt.ptr<f32>, i32
  tt.store %target, %sum : !tt.ptr<f32>
  tt.return
}}"""


@pytest.mark.parametrize("hardware", ["wormhole-n150", "tpu-v5e"])
@pytest.mark.parametrize(
    ("loop", "mask", "offset", "is_limited"),
    [
        ("%start to %end step %c4", "%lane, %end", "%i", True),
        ("%c1 to %length step %c1", "%c0, %c1", "%back", True),
        ("%c0 to %blocks step %c1", "%done, %length", "%block", True),
        ("%c0 to %blocks step %c1", "%c0, %left", "%block", True),
        ("%start to %far step %c4", "%lane, %end", "%i", False),
    ],
)
def test_masked_loads(tmp_path, hardware, loop, mask, offset, is_limited):
    program = tmp_path / "sums.ttir"
    program.write_text(SEGMENT_SUMS.format(loop=loop, mask=mask, offset=offset))
    starts = {"dtype": "i32", "shape": [4], "init": "values", "values": [0, 0, 89, 90]}
    launch = [
        "--grid=3",
        "--arg=x=fp32:90",
        f"--arg=starts={json.dumps(starts)}",
        "--arg=out=fp32:3",
    ]
    result = answer("run", program, *launch, "--hw", hardware, "--check")
    assert (result["plan"] != "scalar") == is_limited
