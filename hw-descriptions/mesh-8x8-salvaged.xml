<?xml version="1.0" encoding="UTF-8"?>
<!--
  A made-up chip: an 8x8 mesh of which four cores do not work. Every number is invented. Their
  routers still carry traffic.
-->
<hardware version="1" name="mesh-8x8-salvaged" extends="mesh-4x4" disabled="3,1 3,6 6,4 7,4">
  <dimension name="x" cores="8"/>
  <dimension name="y" cores="8"/>

  <offchip_memory banks="8"/>
</hardware>
