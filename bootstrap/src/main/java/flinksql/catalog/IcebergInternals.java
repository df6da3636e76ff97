package flinksql.catalog;

import flinksql.reflection.Members;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/** All reflection into Iceberg, which is only a job's dependency. */
final class IcebergInternals {
  private static final String CATALOG_FACTORY = "org.apache.iceberg.flink.FlinkCatalogFactory";
  private static final String HADOOP_UTILS = "org.apache.flink.runtime.util.HadoopUtils";

  private IcebergInternals() {}

  static boolean isPresent(ClassLoader loader) {
    return loader.getResource(fileOf(CATALOG_FACTORY)) != null;
  }

  /**
   * Iceberg's public way asks a class of Flink for Hadoop's configuration, and Flink's classes do
   * not see a Hadoop among the job's jars. So this asks a copy of that class which does.
   */
  static Catalog catalog(String name, Map<String, String> options, ClassLoader loader) {
    try {
      Class.forName("org.apache.hadoop.conf.Configuration", false, loader);
      Object hadoop =
          Members.call(
              new Copier(loader).copyOf(HADOOP_UTILS),
              "getHadoopConfiguration",
              GlobalConfiguration.loadConfiguration());
      Object factory = Class.forName(CATALOG_FACTORY, true, loader).getConstructor().newInstance();
      return Members.call(factory, "createCatalog", name, options, hadoop);
    } catch (ReflectiveOperationException e) {
      throw new CatalogException(e);
    }
  }

  /** As Iceberg's connector does. The public method refuses a table with a 'connector'. */
  static void createTable(Catalog catalog, ObjectPath path, ResolvedCatalogTable table) {
    Members.call(catalog, "createIcebergTable", path, table, true);
  }

  private static String fileOf(String className) {
    return className.replace('.', '/') + ".class";
  }

  private static final class Copier extends ClassLoader {
    Copier(ClassLoader parent) {
      super(parent);
    }

    Class<?> copyOf(String name) throws ClassNotFoundException {
      try (InputStream file = getParent().getResourceAsStream(fileOf(name))) {
        if (file == null) {
          throw new ClassNotFoundException(name);
        }
        byte[] bytes = file.readAllBytes();
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
