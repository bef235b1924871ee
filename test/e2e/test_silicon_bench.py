"""tools/bench/silicon and accuracy, on made-up rows in each of the published forms."""

import csv
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from product import ROOT

PROBLEM = "arch,M,K,N,grid_x,grid_y,dtype,fidelity,fp32_dest_acc,packer_l1_acc"
CONFIG = "per_core_M,per_core_N,out_block_h,out_block_w,in0_block_w,out_subblock_h,out_subblock_w"
SWEEP = f"""{PROBLEM},bias,M_block,K_block,N_block,subblock_h,subblock_w
wormhole_b0,256,320,416,3,9,bf16,HiFi2,1,1,1,2,4,4,1,4
wormhole_b0,1000,96,224,8,8,bfp8,LoFi,0,1,0,20,2,2,4,2
blackhole,32,256,512,4,4,fp32,HiFi4,1,1,1,2,8,8,2,2
"""
ORACLE = f"""{PROBLEM},kernel,transpose_b,pick,{CONFIG}
blackhole,256,512,384,4,3,bf16,HiFi4,1,0,2d,1,oracle,3,3,3,1,4,3,1
blackhole,64,512,640,4,3,bf16,HiFi4,1,0,1d_in0,0,heuristic,2,2,2,2,8,2,2
blackhole,640,512,64,4,3,bf16,HiFi3,1,1,1d_in1,1,oracle,2,2,2,2,8,2,2
blackhole,256,512,384,4,3,bf16,HiFi4,1,0,2d,0,ttnn_default,,,,,,,
"""
REPORT = f"""{PROBLEM},config,in0_mem,in1_mem,out_mem,{CONFIG},time_ns
wormhole_b0,256,512,512,2,2,bfp4,LoFi,0,1,manual_2d_mcast,DRAM,DRAM,DRAM,4,8,4,8,4,4,2,150000
wormhole_b0,256,512,512,2,2,bf16,HiFi2,,,ttnn_default,DRAM,DRAM,DRAM,,,,,,,,200000
wormhole_b0,256,512,512,2,2,bf16,HiFi2,0,1,manual_2d_mcast,L1,DRAM,L1,4,8,4,8,4,1,8,150000
"""


def bench(script, *words, status=0):
    command = [sys.executable, "-B", ROOT / "tools/bench" / script, *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done


def predicted(tmp_path, text, *flags):
    (tmp_path / "rows.csv").write_text(text)
    done = bench("silicon", tmp_path / "rows.csv", *flags)
    assert done.stderr == ""
    assert [line.rsplit(",", 2)[0] for line in done.stdout.splitlines()] == text.splitlines()
    (tmp_path / "predicted.csv").write_text(done.stdout)
    return list(csv.DictReader(done.stdout.splitlines()))


@pytest.mark.parametrize("text", [SWEEP, ORACLE], ids=["sweep", "oracle"])
def test_every_row_gets_both_times(text, tmp_path):
    for row in predicted(tmp_path, text):
        assert float(row["model_us"]) == pytest.approx(float(row["sim_us"]), rel=0.4)


def test_rows_are_scored_and_sharded_ones_have_their_own_time(tmp_path):
    rows = predicted(tmp_path, REPORT, "--model-only")
    assert len({float(row["model_us"]) for row in rows}) == 3
    assert not any(row["sim_us"] for row in rows)
    errors = [abs(1000 * float(row["model_us"]) / float(row["time_ns"]) - 1) for row in rows]
    done = bench("accuracy", tmp_path / "predicted.csv", "--plot", tmp_path / "plot.svg")
    assert f"| 1 | 3 |  | {sum(errors) / 3:.1%} ({max(errors):.0%}) |" in done.stdout
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("K_block", "K_blocks", "rows.csv:1: error: unknown columns: K_blocks"),
        ("bfp8", "int3", "rows.csv:3: error: dtype is 'int3'"),
        ("1000", "-1", "rows.csv:3: error: M is '-1'"),
        (",2,2\n", ",2\n", "rows.csv:4: error: 15 cells under 16 columns"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(old, new, message, tmp_path):
    (tmp_path / "rows.csv").write_text(SWEEP.replace(old, new))
    done = bench("silicon", tmp_path / "rows.csv", status=1)
    assert message in done.stderr and done.stdout == ""
