package lakedex.spark

import org.apache.spark.sql.{Dataset, SparkSession}

import lakedex.spark.core.Json
import lakedex.spark.explain.{Advisor, Explainer}

/** What python/lakedex/_spark.py calls. It is not an API. */
final class PythonBridge(spark: SparkSession) {
  val dex: Lakedex = Lakedex(spark)

  /** @param subject a table or a query, as a text or a DataFrame; or null */
  def call(function: String, subject: Any, argumentsJson: String): String = {
    val arguments = Json.read(argumentsJson, classOf[Map[String, Any]])
    def explainer = Explainer.ofAny(spark, subject)
    function match {
      case "explain" => answer(Seq(explainer.explain(arguments.get("profile").contains(true), dex.isEnabled)))
      case "why_not" => answer(explainer.whyNot(dex.isEnabled))
      case _ => Operations.run(spark, function, Option(table(subject)), arguments)
    }
  }

  def parametersOf(function: String): String = Operations.run(spark, "parameters", None, Map("operation" -> function))

  def whatIf(query: Any, source: Any, argumentsJson: String): String = {
    val arguments = Json.read(argumentsJson, classOf[Map[String, Any]])
    answer(Seq(new Advisor(spark).whatIf(Explainer.ofAny(spark, query), table(source), arguments, dex.isEnabled)))
  }

  /** @param budget or null */
  def advise(queries: java.util.List[Any], budget: Number): String =
    Json.write(new Advisor(spark).advise(queries.toArray.toSeq, Option(budget).map(_.longValue)))

  private def answer(records: Seq[Any]): String = Json.write(Map("records" -> records))

  def table(source: Any): Table = source match {
    case null => null
    case frame: Dataset[_] => Table.readBy(frame)
    case name => Table.named(name.toString)
  }
}
