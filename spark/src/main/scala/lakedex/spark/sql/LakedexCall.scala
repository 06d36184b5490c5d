package lakedex.spark.sql

import java.util.Locale

import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference}
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.types._
import org.apache.spark.sql.{Row, SparkSession}

import lakedex.spark.core.Json
import lakedex.spark.{Operations, PythonBridge, UsageException}

/** A parameter or a column: see src/common/record.h. */
private[lakedex] final case class Slot(name: String, kind: String) {
  def dataType: DataType = kind match {
    case "flag" => BooleanType
    case "integer" => LongType
    case "real" => DoubleType
    case "texts" => ArrayType(StringType)
    case "pairs" | "options" => MapType(StringType, StringType)
    case _ => StringType
  }

  /** From a constant of SQL. OPTIONS has only texts, so a text may stand for any but a map. */
  def valueOf(value: Any): Any = (kind, value) match {
    case (_, null) | ("text", _: String) | ("flag", _: Boolean) | ("texts", _: Seq[_]) => value
    case ("flag", text: String) if Set("true", "false")(text.toLowerCase(Locale.ROOT)) => text.toBoolean
    case ("real", time: java.time.Duration) => time.toMillis / 1000.0
    case ("real", _: Number | _: String) => numberIn(value).toDouble
    case ("integer", _: Number | _: String) if numberIn(value).isValidLong => numberIn(value).toLong
    case ("texts", text: String) => Slot.itemsIn(text)
    case ("options", options: Map[_, _]) => options.map { case (key, one) => key.toString -> String.valueOf(one) }
    case ("pairs", pairs: Map[_, _]) => pairs.map { case (key, one) => key -> Slot(name, "texts").valueOf(one) }
    case _ => refuse(value)
  }

  private def numberIn(value: Any): BigDecimal =
    try BigDecimal(value.toString.trim)
    catch { case _: NumberFormatException => refuse(value) }

  private def refuse(value: Any): Nothing =
    throw new UsageException(s"The argument '$name' must be of type ${dataType.sql}, which '$value' is not.")
}

private[lakedex] object Slot {
  private val Item = """(?:'[^']*'|"[^"]*"|`[^`]*`|[^,])+""".r

  /** They are separated by commas outside quotes. */
  def itemsIn(list: String): Seq[String] = Item.findAllIn(list).map(_.trim).filter(_.nonEmpty).toList
}

/** What a function takes and gives. */
private[lakedex] final case class Signature(parameters: Seq[String], arguments: Seq[Slot], columns: Seq[Slot])

private[lakedex] object Signature {
  def of(spark: SparkSession, function: String): Signature = {
    def slots(kind: String)(names: String*) = names.map(Slot(_, kind))
    val (query, text) = (slots("text")("query"), slots("text")("plan", "plan_without", "text"))
    val explanation = slots("texts")("indexes_used", "index_files", "data_files") ++
      slots("integer")("bytes", "files_without", "bytes_without") ++ text
    val estimates = Seq(Slot("estimated_bytes", "integer"), Slot("estimated_speedup", "real"))
    // Spark plans their queries, so the core has no such operations.
    function match {
      case "explain" =>
        Signature(Seq("query"), query :+ Slot("profile", "flag"), explanation :+ Slot("bytes_read", "integer"))
      case "why_not" => Signature(Seq("query"), query, slots("text")("index", "code", "message"))
      case "what_if" =>
        Signature(Seq("query", "source"), query ++ of(spark, "create_index").arguments, explanation ++ estimates)
      case "advise" =>
        Signature(Seq("queries"), Seq(Slot("queries", "texts"), Slot("budget", "integer")),
          slots("text")("name", "definition") ++ estimates :+ Slot("query_texts", "texts"))
      case _ =>
        Json.read(Operations.run(spark, "parameters", None, Map("operation" -> function)), classOf[Signature])
    }
  }
}

/** As a command, it runs once and at once, even if nobody asks for its rows. */
private[lakedex] final case class LakedexCall(function: String, arguments: Map[String, Any],
    override val output: Seq[Attribute])
    extends LeafRunnableCommand {

  /** A reader's options may hold credentials. */
  override def stringArgs: Iterator[Any] = Iterator(function)

  override def run(spark: SparkSession): Seq[Row] = records(spark).map { record =>
    Row.fromSeq(output.map { column =>
      (column.dataType, record.getOrElse(column.name, null)) match {
        case (DoubleType, number: Number) => number.doubleValue
        case (StringType, nested: Map[_, _]) => Json.write(nested)
        case (_, value) => value
      }
    })
  }

  def records(spark: SparkSession): Seq[Map[String, Any]] = {
    val bridge = new PythonBridge(spark)
    val (query, source) = (arguments.get("query").orNull, arguments.get("source").orNull)
    val others = Json.write(arguments - "query" - "source")
    val answer = function match {
      case "what_if" => bridge.whatIf(query, source, others)
      case "advise" =>
        val budget = arguments.get("budget").map(_.asInstanceOf[Long])
        Json.write(Map("records" -> bridge.dex.advise(arguments("queries").asInstanceOf[Seq[String]],
            budget).recommendations))
      case _ => bridge.call(function, Option(query).getOrElse(source), others)
    }
    Json.records(answer, classOf[Map[String, Any]])
  }
}

private[lakedex] object LakedexCall {
  def of(spark: SparkSession, function: String, placed: Seq[Any], named: Seq[(String, Any)]): LakedexCall = {
    val signature = Signature.of(spark, function)
    val usage = s"lakedex_$function(${signature.parameters.mkString(", ")})"
    def refuse(cause: String): Nothing = throw new UsageException(s"$usage $cause.")
    if (placed.size > signature.parameters.size) refuse("takes any other argument by its name, as in name => value")
    val all = signature.parameters.zip(placed) ++ named.map { case (name, value) =>
      name.toLowerCase(Locale.ROOT) -> value
    }
    for (name <- all.map(_._1).diff(all.map(_._1).distinct)) refuse(s"has got '$name' twice")
    val arguments = all.map { case (name, value) =>
      val slot = signature.arguments.find(_.name == name)
        .getOrElse(refuse(s"has no option '$name'. It takes ${signature.arguments.map(_.name).mkString(", ")}"))
      // A query may have commas of its own.
      name -> (if (name == "queries" && value.isInstanceOf[String]) Seq(value) else slot.valueOf(value))
    }.filter(_._2 != null).toMap
    for (name <- signature.parameters if !arguments.contains(name)) refuse(s"needs its '$name'")
    LakedexCall(function, arguments, signature.columns.map(slot => AttributeReference(slot.name, slot.dataType)()))
  }
}
