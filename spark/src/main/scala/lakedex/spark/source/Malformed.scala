package lakedex.spark.source

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BoundReference, JsonToStructs, UnsafeProjection}
import org.apache.spark.sql.catalyst.util.{FailFastMode, PermissiveMode}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{StringType, StructType}
import org.apache.spark.unsafe.types.UTF8String

import lakedex.spark.UsageException

/** How a build reads malformed CSV and JSON. An entry must have the values that Spark gives, whichever columns a query
  * reads. Spark makes just the malformed value NULL, or else the whole line, and both are fine. But what it saves of
  * some broken JSON does depend on the columns.
  *
  * @param wanted the columns to read from the files
  */
private[source] final class Malformed(format: String, reading: Reading, wanted: StructType, conf: SQLConf) {
  private val stated = reading.options.get(Malformed.ColumnOption)
  for (name <- stated if wanted.fieldNames.exists(_.equalsIgnoreCase(name)))
    throw new UsageException(s"An index cannot hold '$name', whose value depends on the columns that a query reads.")

  /** With `multiLine`, Spark would read the whole file again for the text of each malformed record. */
  private val isStrict = reading.options.get("mode").contains(FailFastMode.name) ||
    format == "json" && (reading.options.contains(Malformed.PartialOption) || !conf.jsonEnablePartialResults ||
      reading.options.get("multiline").exists(_.toBoolean))
  private val isChecked = format == "json" && !isStrict && wanted.nonEmpty
  private val column = stated.getOrElse("_lakedex_malformed")
  private val data = StructType(reading.schema.filterNot(_.name == column))

  val options: Map[String, String] = reading.options +
    ("mode" -> (if (isStrict) FailFastMode else PermissiveMode).name) + (Malformed.ColumnOption -> column)
  val inFile: StructType = if (isChecked) data.add(column, StringType) else reading.schema
  val asked: StructType = if (isChecked) wanted.add(column, StringType) else wanted

  /** Takes rows of `asked` and then the partition columns, and leaves out what is not wanted. */
  def check(partitions: StructType): Iterator[InternalRow] => Iterator[InternalRow] =
    if (!isChecked) identity
    else new JsonCheck(StructType(asked ++ partitions), wanted.size, data, options)
}

private[source] object Malformed {
  val ColumnOption = "columnnameofcorruptrecord"

  /** Stands for `spark.sql.json.enablePartialResults` in a `Reading`, where that is off. */
  val PartialOption = "partialresults"
}

/** Refuses a malformed line of which Spark saves values for some queries, and not for others.
  *
  * @param place that of the malformed line's text in `schema`
  * @param all the files' columns
  */
private final class JsonCheck(schema: StructType, place: Int, all: StructType, options: Map[String, String])
    extends (Iterator[InternalRow] => Iterator[InternalRow]) with Serializable {

  override def apply(rows: Iterator[InternalRow]): Iterator[InternalRow] = {
    val kept = UnsafeProjection.create(
      schema.indices.filter(_ != place).map(i => BoundReference(i, schema(i).dataType, nullable = true)))
    def parser(columns: StructType): UTF8String => Boolean = {
      val parse =
        JsonToStructs(columns, options - "encoding" - "charset", BoundReference(0, StringType, nullable = true),
          options.get("timezone"))
      line =>
        Option(parse.eval(InternalRow(line)).asInstanceOf[InternalRow])
          .exists(row => columns.indices.exists(!row.isNullAt(_)))
    }
    lazy val (isBroken, givesValues) = (parser(StructType(Seq(schema(place)))), parser(all))
    rows.map { row =>
      if (!row.isNullAt(place)) {
        val line = row.getUTF8String(place)
        if (isBroken(line) && (givesValues(line) || """(?s)\s*\[\s*\{.*""".r.pattern.matcher(line.toString).matches))
          throw new PartlyMalformed(line.toString.take(100))
      }
      kept(row)
    }
  }
}

private[source] final class PartlyMalformed(line: String) extends Exception(line)
