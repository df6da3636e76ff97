import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.RowType;

/** For each line "iceberg FOLDER" or "paimon FOLDER", prints the table's rows as JSON, in text. */
public final class LakeRows {
  public static void main(String[] arguments) throws Exception {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      String[] request = line.split(" ", 2);
      System.out.println(request[0].equals("iceberg") ? iceberg(request[1]) : paimon(request[1]));
    }
  }

  private static List<String> iceberg(String folder) throws Exception {
    List<String> rows = new ArrayList<>();
    try (var records = IcebergGenerics.read(new HadoopTables().load(folder)).build()) {
      records.forEach(row -> rows.add(json(row.size(), row::get)));
    }
    return rows;
  }

  private static List<String> paimon(String folder) throws Exception {
    Options options = new Options();
    options.set("path", folder);
    ReadBuilder read = FileStoreTableFactory.create(CatalogContext.create(options)).newReadBuilder();
    RowType type = read.readType();
    List<String> rows = new ArrayList<>();
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(
            row ->
                rows.add(
                    json(
                        type.getFieldCount(),
                        i -> InternalRow.createFieldGetter(type.getTypeAt(i), i).getFieldOrNull(row))));
    return rows;
  }

  private static String json(int size, IntFunction<Object> field) {
    return IntStream.range(0, size)
        .mapToObj(i -> "\"" + field.apply(i) + "\"")
        .collect(Collectors.joining(",", "[", "]"));
  }
}
