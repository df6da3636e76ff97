package flinksql.findings;

/** A place in a file as the user saved it. Lines and columns count from 1; 0 is unknown. */
public final class Position {
  private final String file;
  private final int line;
  private final int column;

  public Position(String file, int line, int column) {
    this.file = file;
    this.line = line;
    this.column = column;
  }

  public String file() {
    return file;
  }

  public int line() {
    return line;
  }

  public int column() {
    return column;
  }

  @Override
  public String toString() {
    return line == 0 ? file : file + ":" + line + ":" + column;
  }
}
