package lakedex.spark.plan

import org.apache.spark.sql.catalyst.QueryPlanningTracker
import org.apache.spark.sql.execution.QueryExecution

import lakedex.spark.Reason

/** A scan that an index could serve, for the advisor. */
private[lakedex] final class SeenScan(val scan: TableScan, next: => Option[NextShuffle], isSmallSide: => Boolean) {
  lazy val shuffle: Option[NextShuffle] = next
  def mayBeBroadcast: Boolean = isSmallSide
}

/** Records what the rule decides while a query is explained, and overrides whether indexes are on. */
private[lakedex] final class Trace private (val usesIndexes: Boolean, private val tracker: QueryPlanningTracker) {
  var plans: Vector[ScanPlan] = Vector.empty
  var scans: Vector[SeenScan] = Vector.empty
  var reasons: Vector[Reason] = Vector.empty

  /** The indexes of the scans that stay Spark's own. */
  var narrowing: Vector[String] = Vector.empty

  /** Whether the table that the statement changes has indexes. */
  var isTargetIndexed: Option[Boolean] = None

  def planned(plan: ScanPlan): Unit = {
    plans :+= plan
    reasons ++= plan.reasons
  }

  def declined(cause: String): Unit = reasons :+= Reason(None, "NO_INDEX", cause)
}

private[lakedex] object Trace {
  private val local = new ThreadLocal[Trace]

  /** Plans a query that has not been planned yet. */
  def of(execution: QueryExecution, usesIndexes: Boolean): Trace = {
    val trace = new Trace(usesIndexes, execution.tracker)
    local.set(trace)
    try execution.executedPlan
    finally local.remove()
    trace
  }

  /** Nothing for the queries that planning itself runs, as Delta's for its log. */
  def current: Option[Trace] = Option(local.get).filter(trace => QueryPlanningTracker.get.contains(trace.tracker))
}
