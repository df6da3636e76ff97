package example;

import java.util.Locale;
import java.util.Map;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.functions.ScalarFunction;

/** The sales region of a country code. */
public class RegionOf extends ScalarFunction {
  private static final Map<String, String> REGIONS =
      Map.of("DE", "EMEA", "FR", "EMEA", "US", "AMER", "BR", "AMER", "CN", "APAC", "JP", "APAC");

  public @DataTypeHint("STRING NOT NULL") String eval(String country) {
    return country == null
        ? "OTHER"
        : REGIONS.getOrDefault(country.toUpperCase(Locale.ROOT), "OTHER");
  }
}
