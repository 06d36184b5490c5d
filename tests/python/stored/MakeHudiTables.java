import static org.apache.hudi.common.model.HoodieOperation.DELETE;
import static org.apache.hudi.common.model.HoodieOperation.INSERT;
import static org.apache.hudi.common.model.HoodieOperation.UPDATE_AFTER;
import static org.apache.hudi.common.model.HoodieOperation.UPDATE_BEFORE;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.*;
import java.util.function.IntFunction;
import org.apache.avro.Schema;
import org.apache.avro.generic.*;
import org.apache.hudi.avro.HoodieAvroUtils;
import org.apache.hudi.client.SparkRDDWriteClient;
import org.apache.hudi.client.WriteStatus;
import org.apache.hudi.client.common.HoodieSparkEngineContext;
import org.apache.hudi.common.model.*;
import org.apache.hudi.common.table.HoodieTableMetaClient;
import org.apache.hudi.common.util.*;
import org.apache.hudi.config.HoodieWriteConfig;
import org.apache.spark.api.java.*;
import org.apache.spark.sql.*;

/** Writes small merge-on-read tables with Hudi's write client, and beside each what Hudi's Spark reader gives. */
@SuppressWarnings({"rawtypes", "unchecked"})
public class MakeHudiTables {
  static final String PAYLOAD = "hoodie.compaction.payload.class";
  static final String MODEL = "org.apache.hudi.common.model.";
  static final String OPERATIONS = "hoodie.allow.operation.metadata.field";
  static final String TIMESTAMPS = "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled";
  static final String ORDERING = "hoodie.table.precombine.field";
  static final String VERSION = "hoodie.write.table.version";
  static final String ZONE = "hoodie.table.timeline.timezone";

  // A change is a key, a letter and the rank of its ordering value. The letters are I, U, D, B for the row before an
  // update, and X for a delete without an ordering value.
  static final String[] HISTORY = {
    "aI5 bI5 cI5 dI5 eI5 fI5 gI5 hI5 iI5 jI5 kI5 mI5 oI5 pI5",
    "aD7 cD5 dD3 eU7 fU5 gU3 hU7 iD7 jD7 kX0 mX0 oU7 pU7",
    "hD6 iU6 jU7 mD3 oD7 pU6"
  };

  // Hudi's instants never go back within a process, so the table in UTC comes last.
  static final String NAMES = """
      long int float double string date decimal time_millis millis millis_parquet millis_local millis_nested
      millis_wrapped micros micros_wrapped reinserted event_time event_time_v6 commit_time commit_time_v6 dms dms_v6
      changelog changelog_twin global archived utc""";

  static SparkSession spark;
  static JavaSparkContext context;
  static Path folder;

  static class Table {
    final Path root;
    final Schema schema;
    final IntFunction<Object> ordering;
    final Properties settings = new Properties();
    final SparkRDDWriteClient client;
    final List<Object> answers = new ArrayList<>();
    String partition = "A";

    Table(String name, String type, IntFunction<Object> ordering, String... more) throws Exception {
      this.ordering = ordering;
      root = folder.resolve(name);
      schema = new Schema.Parser().parse("""
          {'type': 'record', 'name': 'row', 'fields': [
            {'name': 'id', 'type': 'string'}, {'name': 'v', 'type': 'string'}, {'name': 'note', 'type': 'string'},
            {'name': 'ts', 'type': %s}, {'name': 'Op', 'type': 'string'},
            {'name': '_hoodie_is_deleted', 'type': 'boolean'}]}""".formatted(type).replace('\'', '"'));
      set(PAYLOAD, MODEL + "DefaultHoodieRecordPayload", ORDERING, "ts", VERSION, "8", ZONE, "LOCAL");
      set("hoodie.index.type", "SIMPLE", "hoodie.index.bloom.num_entries", "20");
      set("hoodie.combine.before.upsert", "false");
      set("hoodie.embed.timeline.server", "false", "hoodie.write.markers.type", "DIRECT", "hoodie.metrics.on", "false");
      set("hoodie.metadata.enable", "false", "hoodie.clean.automatic", "false", "hoodie.auto.commit", "false");
      set("hoodie.parquet.small.file.limit", "0", "hoodie.write.auto.upgrade", "false");
      set("hoodie.datasource.write.recordkey.field", "id", "hoodie.datasource.write.partitionpath.field", "v");
      set(more);
      set("hoodie.datasource.write.precombine.field", get(ORDERING), "hoodie.payload.ordering.field", get(ORDERING));
      set("hoodie.datasource.write.payload.class", get(PAYLOAD));
      var engine = new HoodieSparkEngineContext(context);
      var made = HoodieTableMetaClient.newTableBuilder()
          .setTableType(HoodieTableType.MERGE_ON_READ)
          .setTableName(name)
          .setTableVersion(Integer.parseInt(get(VERSION)))
          .setPayloadClassName(get(PAYLOAD))
          .setPreCombineField(get(ORDERING))
          .setRecordKeyFields("id")
          .setPartitionFields("v")
          .setHiveStylePartitioningEnable(true)
          .setKeyGeneratorClassProp("org.apache.hudi.keygen.SimpleKeyGenerator")
          .setCommitTimezone(HoodieTimelineTimeZone.valueOf(get(ZONE)))
          .initTable(engine.getStorageConf().newInstance(), root.toString());
      if (made.getTableConfig().getRecordMergeMode() != null) {
        set("hoodie.write.record.merge.mode", made.getTableConfig().getRecordMergeMode().name());
      }
      client = new SparkRDDWriteClient(engine, HoodieWriteConfig.newBuilder()
          .withPath(root.toString()).forTable(name).withSchema(schema.toString()).withProperties(settings).build());
    }

    void set(String... pairs) {
      for (int i = 0; i < pairs.length; i += 2) settings.setProperty(pairs[i], pairs[i + 1]);
    }

    String get(String name) {
      return settings.getProperty(name);
    }

    HoodieRecord record(String change) {
      var key = new HoodieKey(change.substring(0, 1), "v=" + partition);
      char letter = change.charAt(1);
      if (letter == 'X') return new HoodieAvroRecord(key, payload(null, HoodieRecord.DEFAULT_ORDERING_VALUE));
      boolean hasOperations = get(OPERATIONS) != null;
      boolean isDelete = letter == 'D' || letter == 'B';
      Object value = ordering.apply(change.charAt(2) - '0');
      if (value instanceof byte[] bytes) value = new GenericData.Fixed(schema.getField("ts").schema(), bytes);
      if (get(ORDERING).equals("ts.at")) {
        value = new GenericRecordBuilder(schema.getField("ts").schema()).set("at", value).build();
      }
      GenericRecord row = new GenericRecordBuilder(schema)
          .set("id", key.getRecordKey()).set("v", partition).set("note", change).set("ts", value).set("Op", "" + letter)
          .set("_hoodie_is_deleted", isDelete && !hasOperations && !get(PAYLOAD).contains("Dms")).build();
      // As the writers of Spark and Flink take it.
      var rank = (Comparable) HoodieAvroUtils.getNestedFieldVal(row, get(ORDERING), false, get(TIMESTAMPS) != null);
      // Hudi 1.0 fails to put a LocalDate into a delete block.
      if (rank instanceof LocalDate day) rank = java.sql.Date.valueOf(day);
      var operation = Map.of('I', INSERT, 'U', UPDATE_AFTER, 'B', UPDATE_BEFORE, 'D', DELETE).get(letter);
      return new HoodieAvroRecord(key, payload(row, rank), hasOperations ? operation : null);
    }

    HoodieRecordPayload payload(GenericRecord row, Comparable rank) {
      Object[] arguments = {row, rank};
      return HoodieRecordUtils.loadPayload(get(PAYLOAD), arguments, GenericRecord.class, Comparable.class);
    }

    /** Writes the files, and returns the commit. */
    Runnable begin(String changes) {
      var records = new ArrayList<HoodieRecord>();
      for (String change : changes.split(" ")) records.add(record(change));
      String instant = client.startCommit();
      List<WriteStatus> written = client.upsert(context.parallelize(records, 1), instant).collect();
      for (var status : written) {
        if (status.hasErrors()) throw new IllegalStateException(status.getErrors().toString());
      }
      return () -> client.commit(instant, context.parallelize(new ArrayList<>(written), 1));
    }

    Table write(String... commits) {
      for (String changes : commits) begin(changes).run();
      return this;
    }

    Table ask() throws Exception {
      return ask(Map.of());
    }

    Table ask(Map<String, String> options) throws Exception {
      var answer = new TreeMap<String, Object>(Map.of("at_ms", System.currentTimeMillis()));
      try {
        var rows = spark.read().format("hudi").options(options).load(root.toString());
        answer.put("notes", rows.select("note").as(Encoders.STRING()).collectAsList().stream().sorted().toList());
      } catch (Exception error) {
        Throwable cause = error;
        while (cause.getCause() != null) cause = cause.getCause();
        answer.put("error", cause.getClass().getName());
      }
      answers.add(answer);
      Files.writeString(Path.of(root + ".json"), new ObjectMapper().writeValueAsString(answers));
      return this;
    }
  }

  static String logical(String type, String name) {
    return "{'type': '%s', 'logicalType': '%s'}".formatted(type, name);
  }

  static Table longs(String name, String... more) throws Exception {
    return new Table(name, "'long'", rank -> (long) rank, more);
  }

  static void make(String name) throws Exception {
    String millis = logical("long", "timestamp-millis");
    String micros = logical("long", "timestamp-micros");
    IntFunction<Object> inMillis = rank -> 1_700_000_000_000L + rank * 2500;
    IntFunction<Object> inMicros = rank -> 1_700_000_000_000_123L + rank * 1000;
    String version = name.endsWith("_v6") ? "6" : "8";
    Table table = switch (name) {
      case "long", "changelog_twin" -> longs(name);
      case "utc" -> longs(name, ZONE, "UTC");
      case "int" -> new Table(name, "'int'", rank -> rank - 9);
      case "reinserted" -> new Table(name, "'int'", rank -> rank);
      case "float" -> new Table(name, "'float'", rank -> rank / 10f);
      case "double" -> new Table(name, "'double'", rank -> rank == 3 ? -0.0 : rank == 7 ? Double.NaN : rank - 5.0);
      case "string" -> new Table(name, "'string'", rank -> "" + (char) ('z' + rank));
      case "date" -> new Table(name, logical("int", "date"), rank -> 20_000 + rank);
      case "decimal" -> new Table(name, "{'type': 'fixed', 'name': 'fixed', 'namespace': 'row.ts', 'size': 4, "
          + "'logicalType': 'decimal', 'precision': 9, 'scale': 2}",
          rank -> ByteBuffer.allocate(4).putInt(rank - 4).array());
      case "time_millis" -> new Table(name, logical("int", "time-millis"), rank -> rank * 1000);
      case "millis" -> new Table(name, millis, inMillis);
      case "millis_parquet" -> new Table(name, millis, inMillis, "hoodie.logfile.data.block.format", "parquet");
      case "millis_local" -> new Table(name, logical("long", "local-timestamp-millis"), inMillis);
      case "millis_nested" -> new Table(name, "{'type': 'record', 'name': 'event', 'fields': [{'name': 'at', 'type': "
          + "['null', " + millis + "]}]}", inMillis, ORDERING, "ts.at");
      case "millis_wrapped" -> new Table(name, millis, inMillis, TIMESTAMPS, "true");
      case "micros" -> new Table(name, micros, inMicros);
      case "micros_wrapped" -> new Table(name, micros, inMicros, TIMESTAMPS, "true");
      case "event_time", "event_time_v6" -> longs(name, PAYLOAD, MODEL + "EventTimeAvroPayload", VERSION, version);
      case "dms", "dms_v6" -> longs(name, PAYLOAD, MODEL + "AWSDmsAvroPayload", VERSION, version);
      case "commit_time", "commit_time_v6" ->
          longs(name, PAYLOAD, MODEL + "OverwriteWithLatestAvroPayload", VERSION, version);
      case "changelog" -> longs(name, PAYLOAD, MODEL + "EventTimeAvroPayload", OPERATIONS, "true");
      case "global" -> longs(name, "hoodie.index.type", "GLOBAL_SIMPLE",
          "hoodie.simple.index.update.partition.path", "false", "hoodie.compact.inline.max.delta.commits", "1");
      case "archived" -> longs(name, "hoodie.clean.failed.writes.policy", "LAZY", "hoodie.clean.commits.retained", "1",
          "hoodie.keep.min.commits", "2", "hoodie.keep.max.commits", "3", "hoodie.commits.archival.batch", "1",
          "hoodie.compact.inline.max.delta.commits", "1");
      default -> throw new IllegalArgumentException(name);
    };
    switch (name) {
      case "long", "utc" -> {
        for (String changes : HISTORY) table.write(changes).ask();
      }
      case "changelog", "changelog_twin" ->
          table.write("aI5 bI5 cI5 dI5 eI5 fI5 gI5", "aD7 cB5 dD3 eB5 fU7 gD7", "eU6 fD6 gI8").ask();
      case "reinserted" -> table.write("aI5 bI5 cI5 dI5", "aX0 bX0 cD0", "aU7 bU3").ask();
      case "dms_v6" -> table.write(HISTORY).ask().ask(Map.of("hoodie.file.group.reader.enabled", "false"));
      case "global" -> {
        table.write("aI5 bI5 cI5");
        table.partition = "C";
        table.write("eI5");
        table.partition = "B";
        table.write("aU6 dI5").ask();
        compact(table, table.client.scheduleCompaction(Option.empty()));
        table.ask().write("bU6").ask();
      }
      case "archived" -> {
        Runnable slow = table.write("aI5 bI5 cI5 dI5", "aU6").begin("bU7 cD7");
        Option<String> planned = table.client.scheduleCompaction(Option.empty());
        slow.run();
        compact(table, planned);
        table.partition = "B";
        table.write("eI5", "eU6", "eU7", "eU8").ask();
      }
      default -> table.write(HISTORY).ask();
    }
    table.client.close();
  }

  static void compact(Table table, Option<String> planned) {
    var done = table.client.compact(planned.get());
    table.client.commitCompaction(planned.get(), (HoodieCommitMetadata) done.getCommitMetadata().get(), Option.empty());
  }

  /** Takes a new folder. */
  public static void main(String[] arguments) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
    folder = Path.of(arguments[0]);
    spark = SparkSession.builder().master("local[1]")
        .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false").config("spark.log.level", "ERROR")
        .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .config("spark.kryo.registrator", "org.apache.spark.HoodieSparkKryoRegistrar")
        .getOrCreate();
    context = new JavaSparkContext(spark.sparkContext());
    for (String name : NAMES.split("\\s+")) make(name);
    spark.stop();
  }
}
