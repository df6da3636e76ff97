import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.ReadBuilder;

/** For each table folder on standard input, prints the committed rows of its two BIGINT columns. */
public final class PaimonRows {
  public static void main(String[] arguments) throws Exception {
    BufferedReader folders = new BufferedReader(new InputStreamReader(System.in));
    for (String folder = folders.readLine(); folder != null; folder = folders.readLine()) {
      Options options = new Options();
      options.set("path", folder);
      ReadBuilder read =
          FileStoreTableFactory.create(CatalogContext.create(options)).newReadBuilder();
      List<List<Long>> rows = new ArrayList<>();
      read.newRead()
          .createReader(read.newScan().plan())
          .forEachRemaining(row -> rows.add(List.of(row.getLong(0), row.getLong(1))));
      System.out.println(rows);
    }
  }
}
