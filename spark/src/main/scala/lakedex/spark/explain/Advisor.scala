package lakedex.spark.explain

import scala.util.matching.Regex

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.{Dataset, SparkSession}

import lakedex.spark._
import lakedex.spark.core.{Json, Out}
import lakedex.spark.plan.SeenScan
import lakedex.spark.source.Reading

/** Asks the core's advisor about queries as Spark plans them: see src/jni/advice.cc. */
private[lakedex] final class Advisor(spark: SparkSession) {
  import Advisor._

  /** @param queries SQL scripts or DataFrames */
  def advise(queries: Seq[Any], budget: Option[Long]): Advice = {
    if (budget.exists(_ < 0)) throw new UsageException("The budget is a number of bytes, and cannot be negative.")
    val single = queries.flatMap {
      case script: String => statementsOf(script)
      case frame => Seq(frame)
    }
    def textOf(number: Int) = single(number - 1) match {
      case frame: Dataset[_] => frame.queryExecution.analyzed.treeString
      case sql => sql.toString
    }
    val workload = new Out
    val unplanned = (1 to single.size).flatMap { number =>
      try {
        write(number, Explainer.ofAny(spark, single(number - 1)).scans, workload)
        None
      } catch { case problem: LakedexException => Some(Skipped(number, problem.getMessage)) }
    }
    val answer =
      Json.read(Operations.run(spark, "advise", None, Map("budget" -> budget), _.raw(workload)), classOf[Answer])
    val recommendations = answer.advised.map { one =>
      val numbers = one.queries.map(_.toInt)
      val options = one.reading.flatMap(Reading.parse).fold(Map.empty[String, String])(_.asOptions)
      val definition = one.sketch match {
        case Some(sketch) => IndexDefinition(one.name, one.source, one.format, options, one.kind,
            sketches = one.keys.map(_ -> Seq(sketch)).toMap)
        case None => IndexDefinition(one.name, one.source, one.format, options, one.kind, one.keys,
            one.include.getOrElse(Nil), one.layout, one.buckets, text = one.text.getOrElse(Nil))
      }
      Recommendation(one.name, definition, one.estimatedBytes, one.estimatedSpeedup, numbers, numbers.map(textOf))(
        spark)
    }
    val skipped = (unplanned ++ answer.skipped).sortBy(_.number)
    Advice(recommendations, skipped.map(one => SkippedQuery(one.number, textOf(one.number), one.problem)))
  }

  /** @param arguments those of create_index */
  def whatIf(query: Explainer, table: Table, arguments: Map[String, Any], isEnabled: Boolean): Forecast = {
    val (name, scans) = (arguments.getOrElse("name", "what_if").toString, query.scans)
    val text = Operations.run(spark, "what_if", Some(table), arguments + ("name" -> name), write(1, scans, _))
    val answer = Json.read(text, classOf[Imagined])
    val (served, others) = scans.zip(answer.scans).partition(_._2.served)
    val kept = others.map(_._1.scan.plan(isEnabled = true, isExplaining = true))
    val today = query.explain(profile = false, isEnabled)
    val plan = served.map { case (seen, _) => s"The index $name would serve:\n${seen.scan.original}" }.mkString
    val reasons = answer.scans.filter(_.code.nonEmpty).distinct
      .map(scan => s"$name: ${scan.code}. ${scan.message}\n").mkString
    val figures = s"The index '$name' does not exist, so its figures are estimates and its files are not listed.\n" +
      s"It would take ${Internals.humanBytes(answer.bytes)}. " +
      s"The query would be ${math.round(answer.speedup * 10) / 10.0} times as fast as now.\n"
    Forecast(
      (served.map(_ => name) ++ kept.flatMap(_.indexes)).distinct,
      kept.flatMap(_.indexFiles).distinct,
      kept.flatMap(_.files.map(_.path)).distinct,
      served.map(_._2.bytes).sum + kept.map(_.bytes).sum,
      today.filesWithout,
      today.bytesWithout,
      plan + today.plan,
      today.planWithout,
      s"Plan today:\n${today.plan}\n$plan$reasons$figures",
      answer.bytes,
      answer.speedup
    )
  }

  private def write(number: Int, scans: Seq[SeenScan], out: Out): Unit =
    SQLConf.withExistingConf(spark.sessionState.conf) {
      def placesIn(plan: LogicalPlan) = scans.indices.filter(i => plan.exists(_ == scans(i).scan.relation))
      val query = new Out().varint(number)
      for (seen <- scans) seen.scan.writeShape(seen, placesIn, query)
      out.bytes(query.toArray)
    }
}

private[lakedex] object Advisor {
  final case class Advised(name: String, source: String, format: String, kind: String, layout: String, buckets: Int,
      keys: Seq[String], include: Option[Seq[String]], text: Option[Seq[String]], sketch: Option[String],
      reading: Option[String],
      estimatedBytes: Long, estimatedSpeedup: Double, queries: Seq[String])
  final case class Skipped(number: Int, problem: String)
  final case class Answer(advised: Seq[Advised], skipped: Seq[Skipped])
  final case class ImaginedScan(served: Boolean, bytes: Long, code: String, message: String)
  final case class Imagined(bytes: Long, speedup: Double, scans: Seq[ImaginedScan])

  private val Comment = """--[^\n]*+|/\*(?s:.*?)\*/"""
  private val Token: Regex = (Comment + """|'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|`[^`]*+`|;""").r

  /** Split without parsing, so that one statement that does not parse leaves the others whole. */
  private def statementsOf(script: String): Seq[String] = {
    val ends = Token.findAllMatchIn(script).filter(_.matched == ";").map(_.start).toList :+ script.length
    (-1 +: ends).zip(ends).map { case (before, end) => script.substring(before + 1, end).trim }
      .filter(_.replaceAll(Comment, "").trim.nonEmpty)
  }
}
