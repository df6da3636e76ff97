package flinksql.resources;

import flinksql.findings.Findings;
import flinksql.findings.LocatedJson;
import flinksql.findings.Refusal;
import flinksql.findings.Suggestions;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.api.common.resources.ExternalResource;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.JsonNodeFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** What one slot of a slot sharing group holds. */
public final class SlotSize {
  private static final long MB = 1L << 20;
  private static final List<String> FIELDS =
      List.of("profile", "cpu", "heap", "managed", "offHeap", "external");
  private static final Map<String, SlotSize> PROFILES = new LinkedHashMap<>();

  static {
    PROFILES.put("small", profile(0.25, 512, 0));
    PROFILES.put("normal", profile(0.5, 1024, 0));
    PROFILES.put("large", profile(1, 2048, 256));
    PROFILES.put("xlarge", profile(2, 4096, 512));
    PROFILES.put("stateless", profile(0.5, 512, 0));
    PROFILES.put("stateful", profile(1, 2048, 256));
    PROFILES.put("join_heavy", profile(1, 4096, 512));
    PROFILES.put("sink", profile(0.5, 1024, 0));
  }

  private final double cpu;
  private final long heap;
  private final long managed;
  private final long offHeap;
  private final Map<String, Double> external;

  private SlotSize(
      double cpu, long heap, long managed, long offHeap, Map<String, Double> external) {
    this.cpu = cpu;
    this.heap = heap;
    this.managed = managed;
    this.offHeap = offHeap;
    this.external = external;
  }

  private static SlotSize profile(double cpu, long heapMb, long managedMb) {
    return new SlotSize(cpu, heapMb * MB, managedMb * MB, 0, Map.of());
  }

  /** Null if it sets nothing. Fields beside a profile replace the profile's own. */
  static SlotSize parse(LocatedJson json, Findings findings) {
    json.warnOfUnknownFields(FIELDS, findings);
    Map<String, Double> external = new TreeMap<>();
    json.get("external").fields().forEach((name, amount) -> external.put(name, positive(amount)));
    if (external.isEmpty()
        && FIELDS.stream()
            .allMatch(field -> field.equals("external") || json.get(field).isAbsent())) {
      return null;
    }
    SlotSize base = baseOf(json.get("profile"));
    SlotSize size =
        new SlotSize(
            json.get("cpu").isAbsent() ? base.cpu : positive(json.get("cpu")),
            bytes(json.get("heap"), base.heap),
            bytes(json.get("managed"), base.managed),
            bytes(json.get("offHeap"), base.offHeap),
            external);
    if (size.cpu == 0 || size.heap == 0) {
      throw json.invalid(
          "needs a 'profile', or both 'cpu' and 'heap': Flink sizes no slot without them");
    }
    return size;
  }

  private static SlotSize baseOf(LocatedJson profile) {
    if (profile.isAbsent()) {
      return profile(0, 0, 0);
    }
    SlotSize size = PROFILES.get(profile.text().trim().toLowerCase(Locale.ROOT));
    if (size == null) {
      throw new Refusal(
          "unknown-profile",
          String.format(
              "'%s' is not a profile.%s The profiles are %s.",
              profile.text(),
              Suggestions.didYouMean(profile.text(), PROFILES.keySet()),
              String.join(", ", PROFILES.keySet())),
          profile.position());
    }
    return size;
  }

  private static double positive(LocatedJson json) {
    // Flink keeps eight decimal places of an amount, and caps CPU there.
    if (!(json.number() >= 1e-8 && json.number() <= 1e6)) {
      throw json.invalid("must be more than 0, and at most 1000000");
    }
    return json.number();
  }

  private static long bytes(LocatedJson json, long ifAbsent) {
    if (json.isAbsent()) {
      return ifAbsent;
    }
    Matcher size =
        Pattern.compile("(?i)\\s*(\\d+(?:\\.\\d+)?)\\s*([a-z]*)\\s*").matcher(json.text());
    try {
      // A bare number would be bytes to Flink, and megabytes to whoever wrote it.
      if (size.matches() && (!size.group(2).isEmpty() || Double.parseDouble(size.group(1)) == 0)) {
        long unit =
            MemorySize.parseBytes("1" + size.group(2).replaceFirst("(?i)^([kmgt])ib?$", "$1"));
        return new BigDecimal(size.group(1))
            .multiply(BigDecimal.valueOf(unit))
            .toBigInteger()
            .longValueExact();
      }
    } catch (IllegalArgumentException | ArithmeticException unreadable) {
      // Refused below, like any other text that is no size.
    }
    throw json.invalid("must be a size with its unit, such as \"512 MB\" or \"2g\"");
  }

  boolean hasManagedMemory() {
    return managed > 0;
  }

  /** Equal sizes get the same name, so that their operators share slots and stay chained. */
  String groupName() {
    return settings().entrySet().stream()
        .map(setting -> setting.getKey() + "=" + setting.getValue().replace(" ", ""))
        .collect(Collectors.joining(","));
  }

  Map<String, String> settings() {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("cpu", plain(cpu));
    settings.put("heap", readable(heap));
    if (managed > 0) {
      settings.put("managed", readable(managed));
    }
    if (offHeap > 0) {
      settings.put("offHeap", readable(offHeap));
    }
    external.forEach((name, amount) -> settings.put("external." + name, plain(amount)));
    return settings;
  }

  /** As a resources file spells it. */
  void writeFields(ObjectNode resource) {
    resource
        .put("cpu", cpu)
        .put("heap", readable(heap))
        .put("managed", readable(managed))
        .put("offHeap", readable(offHeap));
    external.forEach(resource.putObject("external")::put);
  }

  ResourceProfile toProfile() {
    ResourceProfile.Builder profile =
        ResourceProfile.newBuilder()
            .setCpuCores(cpu)
            .setTaskHeapMemory(new MemorySize(heap))
            .setManagedMemory(new MemorySize(managed))
            .setTaskOffHeapMemory(new MemorySize(offHeap));
    external.forEach(
        (name, amount) -> profile.setExtendedResource(new ExternalResource(name, amount)));
    return profile.build();
  }

  public ObjectNode toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("cpu", cpu);
    json.put("heapBytes", heap).put("managedBytes", managed).put("offHeapBytes", offHeap);
    external.forEach(json.putObject("external")::put);
    return json;
  }

  private static String plain(double number) {
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }

  private static String readable(long bytes) {
    return bytes % (1024 * MB) == 0
        ? bytes / (1024 * MB) + " GB"
        : bytes % MB == 0 ? bytes / MB + " MB" : bytes + " bytes";
  }
}
