import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.*;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.SequenceFileRecordReader;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Reads and writes files with the real Hadoop and Avro Java libraries, as a check on ours.
 *
 * <p>Each line of standard input is a command and its arguments, separated by tabs. The answer is
 * "ok N" and N lines, or one line that starts with "error". Text and bytes travel as hexadecimal.
 *
 * <p>Hadoop's zstd codec and hadoop-lzo need native libraries, so aircompressor's codecs stand in
 * for them (see STAND_INS). The container code is Hadoop's own in every case.
 */
public class Oracle {
  static final String AIR = "io.airlift.compress.";
  static final Map<String, String> STAND_INS = Map.of(
      "org.apache.hadoop.io.compress.ZStandardCodec", AIR + "zstd.ZstdCodec",
      "com.hadoop.compression.lzo.LzoCodec", AIR + "lzo.LzoCodec");
  static final HexFormat HEX = HexFormat.of();
  static final Configuration CONF = conf();

  public static void main(String[] unused) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    System.setOut(System.err); // so that no logger writes into an answer
    for (String line; (line = in.readLine()) != null; out.flush()) {
      try {
        List<String> answer = run(line.split("\t"));
        out.print("ok " + answer.size() + "\n");
        answer.forEach(row -> out.print(row + "\n"));
      } catch (Exception | LinkageError | OutOfMemoryError e) {
        out.print("error " + e.toString().replace('\n', ' ') + "\n");
      }
    }
  }

  static List<String> run(String[] args) throws Exception {
    return switch (args[0]) {
      case "seq-read" -> seqRead(args[1], Integer.parseInt(args[2]));
      case "seq-write" -> seqWrite(args[1], args[2], args[3], args[4], args[5], args[6]);
      case "text-read" -> textRead(args[1], Integer.parseInt(args[2]));
      case "text-write" -> textWrite(args[1], args[2]);
      case "avro-read" -> avroRead(args[1]);
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    };
  }

  static Configuration conf() {
    Configuration conf = new Configuration() {
      @Override
      public Class<?> getClassByName(String name) throws ClassNotFoundException {
        return super.getClassByName(STAND_INS.getOrDefault(name, name));
      }
    };
    // The raw file system neither writes nor checks .crc side files.
    conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    conf.set("io.compression.codecs", AIR + "lzo.LzoCodec," + AIR + "zstd.ZstdCodec");
    return conf;
  }

  static Path path(String file) {
    return new Path(new File(file).getAbsoluteFile().toURI());
  }

  static Object create(String className) throws ClassNotFoundException {
    return ReflectionUtils.newInstance(CONF.getClassByName(className), CONF);
  }

  /** The file cut into equal ranges, one for each task of a job. */
  static List<FileSplit> splits(String file, int count) {
    long size = new File(file).length();
    var splits = new ArrayList<FileSplit>();
    for (int i = 0; i < count; i++) {
      long start = size * i / count;
      splits.add(new FileSplit(path(file), start, size * (i + 1) / count - start, new String[0]));
    }
    return splits;
  }

  static String show(Object field) {
    return field instanceof BinaryComparable bytes
        ? HEX.formatHex(bytes.getBytes(), 0, bytes.getLength())
        : field.toString();
  }

  static Writable parse(String className, String text) {
    return switch (className) {
      case "Text" -> new Text(HEX.parseHex(text));
      case "BytesWritable" -> new BytesWritable(HEX.parseHex(text));
      case "NullWritable" -> NullWritable.get();
      case "BooleanWritable" -> new BooleanWritable(Boolean.parseBoolean(text));
      case "ByteWritable" -> new ByteWritable(Byte.parseByte(text));
      case "ShortWritable" -> new ShortWritable(Short.parseShort(text));
      case "IntWritable" -> new IntWritable(Integer.parseInt(text));
      case "VIntWritable" -> new VIntWritable(Integer.parseInt(text));
      case "LongWritable" -> new LongWritable(Long.parseLong(text));
      case "VLongWritable" -> new VLongWritable(Long.parseLong(text));
      case "FloatWritable" -> new FloatWritable(Float.parseFloat(text));
      case "DoubleWritable" -> new DoubleWritable(Double.parseDouble(text));
      default -> throw new IllegalArgumentException("unknown Writable " + className);
    };
  }

  /** One line on the header, then a key and a value on each line. */
  static List<String> seqRead(String file, int tasks) throws IOException {
    var lines = new ArrayList<String>();
    try (var in = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(path(file)))) {
      lines.add(in.getKeyClass().getSimpleName() + " " + in.getValueClass().getSimpleName() + " "
          + in.getCompressionType().name().toLowerCase());
    }
    for (FileSplit split : splits(file, tasks)) {
      try (var in = new SequenceFileRecordReader<Object, Object>(CONF, split)) {
        Object key = in.createKey(), value = in.createValue();
        while (in.next(key, value)) lines.add(show(key) + "\t" + show(value));
      }
    }
    return lines;
  }

  /** Each line of the source holds a key and a value. */
  static List<String> seqWrite(
      String file, String source, String keyClass, String valueClass, String type, String codecClass)
      throws Exception {
    try (var out = SequenceFile.createWriter(CONF,
        SequenceFile.Writer.file(path(file)),
        SequenceFile.Writer.keyClass(Class.forName("org.apache.hadoop.io." + keyClass)),
        SequenceFile.Writer.valueClass(Class.forName("org.apache.hadoop.io." + valueClass)),
        SequenceFile.Writer.compression(
            SequenceFile.CompressionType.valueOf(type.toUpperCase()),
            type.equals("none") ? null : (CompressionCodec) create(codecClass)))) {
      for (String line : Files.readAllLines(new File(source).toPath())) {
        String[] fields = line.split("\t", -1);
        out.append(parse(keyClass, fields[0]), parse(valueClass, fields[1]));
      }
    }
    return List.of();
  }

  /** The lines. The suffix chooses the codec. */
  static List<String> textRead(String file, int tasks) throws IOException {
    var lines = new ArrayList<String>();
    for (FileSplit split : splits(file, tasks)) {
      try (var in = new LineRecordReader(CONF, split)) {
        var offset = new LongWritable();
        for (var line = new Text(); in.next(offset, line); ) lines.add(show(line));
      }
    }
    return lines;
  }

  /** One large write, which makes blocks of several chunks in Hadoop's framing. */
  static List<String> textWrite(String file, String source) throws IOException {
    CompressionCodec codec = new CompressionCodecFactory(CONF).getCodec(path(file));
    try (OutputStream out = codec.createOutputStream(new FileOutputStream(file))) {
      out.write(Files.readAllBytes(new File(source).toPath()));
    }
    return List.of();
  }

  /** The codec's name, then each record as JSON. Avro takes a cut-off block for the end: compare the count. */
  static List<String> avroRead(String file) throws IOException {
    try (var in = new DataFileReader<Object>(new File(file), new GenericDatumReader<>())) {
      new Schema.Parser().parse(in.getMetaString("avro.schema")); // the file reader does not check names
      var lines = new ArrayList<>(List.of(Objects.requireNonNullElse(in.getMetaString("avro.codec"), "null")));
      for (Object record : in) lines.add(record.toString());
      return lines;
    }
  }
}
