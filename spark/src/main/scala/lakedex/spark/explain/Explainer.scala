package lakedex.spark.explain

import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.execution.{CommandExecutionMode, QueryExecution}
import org.apache.spark.sql.{AnalysisException, Dataset, SparkSession}

import lakedex.spark._
import lakedex.spark.plan.{SeenScan, Trace}

/** Plans a query anew, with indexes or without, whatever the session's own choice is. */
private[lakedex] final class Explainer private (spark: SparkSession, query: LogicalPlan) {
  def explain(profile: Boolean, isEnabled: Boolean): Explanation = {
    val (indexed, plain) = (plan(usesIndexes = true), plan(usesIndexes = false))
    if (profile && query.exists(_.isInstanceOf[Command]))
      throw new UsageException("A profile runs the statement, and this one writes. Explain it without a profile.")
    val (withPlan, withoutPlan) = (indexed.text, plain.text)
    val report = Report.of(indexed, plain, isEnabled)
    val bytesRead = if (profile) Some(Profile.bytesReadBy(spark, indexed.execution)) else None
    Explanation(
      indexed.indexes,
      indexed.indexFiles,
      indexed.dataFiles,
      indexed.bytes,
      plain.dataFiles.size,
      plain.bytes,
      withPlan,
      withoutPlan,
      report + bytesRead.fold("")(bytes => s"Read by the query: $bytes bytes\n"),
      bytesRead
    )
  }

  def whyNot(isEnabled: Boolean): Seq[Reason] = {
    val trace = plan(isEnabled).trace
    // A scan that is narrowed was first passed over for the place of an index's entries.
    if (trace.narrowing.nonEmpty) trace.reasons.distinct.filter(_.index.exists(!trace.narrowing.contains(_)))
    else if (trace.isTargetIndexed.isDefined) Seq(whyNotForWrite(trace.isTargetIndexed.get))
    else if (trace.plans.nonEmpty || trace.reasons.nonEmpty) trace.reasons.distinct
    else
      Seq(Reason(
          None,
          "NO_INDEX",
          s"The query has no scan that an index in '${new Settings(spark).home}' could serve: a batch read of an " +
            "Iceberg or Delta table or of files that is not cached. Delta plans the scans of a change only as it runs."
        ))
  }

  private def whyNotForWrite(isIndexed: Boolean): Reason =
    if (!isIndexed)
      Reason(None, "NO_INDEX", s"The table that it changes has no index in '${new Settings(spark).home}'.")
    else
      Reason(
        None,
        "NO_KEY_FILTER",
        "No index narrows the statement's search for its rows. That takes a condition on an index's key, which leaves " +
          "few rows of a large table. NOT MATCHED BY SOURCE, NOT IN and NOT EXISTS need all rows."
      )

  /** Those that an index could serve. Spark optimizes some twice: in a subquery, and then in the join that it becomes. */
  def scans: Seq[SeenScan] = {
    if (query.exists(_.isInstanceOf[Command]))
      throw new UsageException("It is no query. Run what sets up views and catalogs beforehand.")
    val trace = plan(usesIndexes = false).trace
    def columnsOf(seen: SeenScan) = seen.scan.relation.output.map(_.exprId)
    val scans = trace.scans.map(columnsOf).distinct.map(columns => trace.scans.filter(columnsOf(_) == columns).last)
    val causes = trace.reasons.filter(_.index.isEmpty).map(" " + _.message).distinct.mkString
    if (scans.isEmpty) throw new UsageException(s"It reads no table that lakedex can index.$causes")
    scans
  }

  private def plan(usesIndexes: Boolean): Planned = {
    val execution = spark.sessionState.executePlan(query, CommandExecutionMode.SKIP)
    new Planned(execution, Trace.of(execution, usesIndexes))
  }
}

private[lakedex] object Explainer {
  def of(frame: Dataset[_]): Explainer = {
    LakedexExtensions.install(frame.sparkSession)
    new Explainer(frame.sparkSession, frame.queryExecution.analyzed)
  }

  /** @param query SQL text or a DataFrame */
  def ofAny(spark: SparkSession, query: Any): Explainer = query match {
    case frame: Dataset[_] => of(frame)
    case sql => of(spark, sql.toString)
  }

  /** A statement that writes is not run. */
  def of(spark: SparkSession, sql: String): Explainer =
    try {
      val state = spark.sessionState
      new Explainer(spark, state.executePlan(state.sqlParser.parsePlan(sql), CommandExecutionMode.SKIP).analyzed)
    } catch {
      case invalid: AnalysisException => throw new UsageException(invalid.getMessage.trim.takeWhile(_ != '\n'))
    }
}

private[lakedex] final class Planned(val execution: QueryExecution, val trace: Trace) {
  val indexes: Seq[String] = (trace.plans.flatMap(_.indexes) ++ trace.narrowing).distinct
  val indexFiles: Seq[String] = trace.plans.flatMap(_.indexFiles).distinct
  val dataFiles: Seq[String] = trace.plans.flatMap(_.files.map(_.path)).distinct
  val bytes: Long = trace.plans.map(_.bytes).sum
  val text: String = execution.executedPlan.toString
}
