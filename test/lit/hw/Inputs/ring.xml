<hardware version="1" extends="mesh-4x4">
  <dimension name="x" cores="6"/>
  <dimension name="y" remove="true"/>
  <offchip_memory banks="2" at="0 last"/>
  <network name="noc0" links="x+1" wrap="true"/>
  <network name="noc1" links="x-1" wrap="true"/>
  <vector_unit>
    <function name="exp" remove="true"/>
  </vector_unit>
</hardware>
