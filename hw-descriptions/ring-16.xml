<?xml version="1.0" encoding="UTF-8"?>
<!--
  A made-up chip: the cores of mesh-4x4 in one row, on a ring each way. Every number is invented.
  The banks share stops with cores, evenly spaced.
-->
<hardware version="1" name="ring-16" extends="mesh-4x4">
  <dimension name="x" cores="16" at="0" margin="0"/>
  <dimension name="y" remove="true"/>

  <offchip_memory banks="4" at="*"/>

  <network name="noc0" links="x+1" wrap="true"/>
  <network name="noc1" links="x-1" wrap="true"/>
</hardware>
