package lakedex.spark

import java.util.Locale

import org.apache.spark.sql.SparkSession

import lakedex.spark.core.{Core, Json, Out}
import lakedex.spark.source.Sources

/** Runs the core's operations: see src/operations. */
private[lakedex] object Operations {
  private val ColumnLists = Set("keys", "include", "text", "columns")

  /** Takes the arguments of DuckDB's function of this name, and gives its rows in JSON. */
  def run(spark: SparkSession, function: String, table: Option[Table], arguments: Map[String, Any],
      more: Out => Any = _ => ()): String = {
    val format = arguments.get("format").map(_.toString.toLowerCase(Locale.ROOT))
    val options = arguments.getOrElse("options", Map.empty).asInstanceOf[Map[String, String]]
    val found = table.map(_.nameOrFrame.fold(Sources.named(spark, _, format, options), f => Right(Sources.ofFrame(f))))
    val where = found.map(_.fold(identity, _.location)).toList.flatMap { location =>
      Seq("source" -> location.source, "format" -> location.format, "reading" -> location.reading.map(_.text))
    }
    val request = arguments.map {
      // The core takes the mere presence of this option for the kind "search".
      case ("text", Seq()) => "text" -> None
      case (name, columns: Seq[_]) if ColumnLists(name) => name -> columns.map(column => quoted(column.toString))
      case ("sketches", sketches: Map[_, _]) =>
        "sketches" -> sketches.toSeq.map { case (column, kinds) =>
          Map("column" -> quoted(column.toString), "texts" -> kinds)
        }
      case other => other
    } ++ where
    val files = found.flatMap(_.toOption).flatMap(_.files)
    try Core.call(spark, function, files, isQuery = false)(out => more(out.text(Json.write(request)))).remainingText()
    catch {
      case missing: NotFoundException =>
        for (name <- table.flatMap(_.nameOrFrame.left.toOption) if found.exists(_.isLeft))
          Sources.requireAt(spark, name)
        throw missing
    }
  }

  /** The core quotes names as standard SQL does, and Spark with backticks. */
  private def quoted(column: String): String = """'(?:[^']|'')*'|"(?:[^"]|"")*"|`((?:[^`]|``)*)`""".r.replaceAllIn(
    column,
    { part =>
      val name = Option(part.group(1)).map(_.replace("``", "`").replace("\"", "\"\""))
      java.util.regex.Matcher.quoteReplacement(name.fold(part.matched)("\"" + _ + "\""))
    }
  )
}
