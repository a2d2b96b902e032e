<!-- Spark's default tries ~/.m2 first, and fails where Maven left a POM there without its jar. -->
<ivysettings>
  <settings defaultResolver="central"/>
  <caches lockStrategy="artifact-lock-nio"/>
  <resolvers>
    <ibiblio name="central" m2compatible="true"/>
  </resolvers>
</ivysettings>
