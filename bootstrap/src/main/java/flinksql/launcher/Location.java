package flinksql.launcher;

import flinksql.submit.LaunchException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipException;

/** A file that the command line names: a path, or a URI of any scheme that Flink can read. */
final class Location {
  private static final Pattern SCHEME =
      Pattern.compile("([a-zA-Z][a-zA-Z0-9+.-]+):.*", Pattern.DOTALL);
  private static final int MAX_TEXT_BYTES = 128 << 20;
  private static final int HTTP_TIMEOUT_MILLIS = 60_000;

  private final String uri;
  private final String scheme;

  Location(String uri) {
    this.uri = uri;
    Matcher prefix = SCHEME.matcher(uri);
    scheme = prefix.matches() ? prefix.group(1).toLowerCase(Locale.ROOT) : "";
  }

  /** Without the credentials that a URL may carry. */
  String name() {
    return scheme.isEmpty() ? uri : uri.replaceFirst("//[^/]*@", "//").replaceFirst("\\?.*", "");
  }

  String readText() {
    try (InputStream in = open()) {
      byte[] bytes = in.readNBytes(MAX_TEXT_BYTES);
      if (in.read() >= 0) {
        throw new LaunchException(
            name()
                + " is larger than "
                + (MAX_TEXT_BYTES >> 20)
                + " MB, the limit for a text file.");
      }
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new LaunchException(name() + " is not UTF-8 text. Save it as UTF-8.");
    } catch (IOException | IllegalArgumentException e) {
      throw unreadable(e);
    }
  }

  /** The jar on this machine. A remote one is downloaded, and removed as the JVM ends. */
  Path asLocalJar() {
    try {
      Path jar = isLocal() ? localPath() : download();
      new JarFile(jar.toFile()).close();
      return jar;
    } catch (ZipException e) {
      throw new LaunchException(name() + " is not a jar.");
    } catch (IOException | IllegalArgumentException e) {
      throw unreadable(e);
    }
  }

  String fileName() {
    return name().replaceFirst("(?s).*[/:]", "");
  }

  private Path download() throws IOException {
    Path jar = Files.createTempFile("flinksql-", ".jar");
    jar.toFile().deleteOnExit();
    try (InputStream in = open();
        OutputStream out = Files.newOutputStream(jar)) {
      in.transferTo(out);
    }
    return jar;
  }

  private InputStream open() throws IOException {
    if (isLocal()) {
      return Files.newInputStream(localPath());
    }
    if (scheme.equals("classpath")) {
      InputStream in =
          Thread.currentThread()
              .getContextClassLoader()
              .getResourceAsStream(afterScheme().replaceFirst("^/+", ""));
      if (in == null) {
        throw new NoSuchFileException(uri);
      }
      return in;
    }
    if (scheme.equals("http") || scheme.equals("https")) {
      return get();
    }
    org.apache.flink.core.fs.Path path = new org.apache.flink.core.fs.Path(uri);
    return path.getFileSystem().open(path);
  }

  private InputStream get() throws IOException {
    HttpURLConnection connection = (HttpURLConnection) new URL(uri).openConnection();
    connection.setConnectTimeout(HTTP_TIMEOUT_MILLIS);
    connection.setReadTimeout(HTTP_TIMEOUT_MILLIS);
    if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
      throw new IOException("the server answered " + connection.getResponseCode());
    }
    return connection.getInputStream();
  }

  /** On Kubernetes, Flink calls a file in the image {@code local:}. */
  private boolean isLocal() {
    return scheme.isEmpty() || scheme.equals("file") || scheme.equals("local");
  }

  /** People write a file URI with its spaces as they are, and programs escape them. */
  private Path localPath() {
    if (scheme.isEmpty()) {
      return Path.of(uri);
    }
    Path literal = Path.of(afterScheme().replaceFirst("^//(localhost(?=/))?", ""));
    return Files.exists(literal)
        ? literal
        : Path.of(
            URLDecoder.decode(literal.toString().replace("+", "%2B"), StandardCharsets.UTF_8));
  }

  private String afterScheme() {
    return uri.substring(scheme.length() + 1);
  }

  private LaunchException unreadable(Exception cause) {
    boolean missing =
        cause instanceof NoSuchFileException || cause instanceof FileNotFoundException;
    return new LaunchException(
        "Cannot read "
            + name()
            + ": "
            + (missing ? "there is no such file." : cause.toString().replace(uri, name())));
  }
}
