package lakedex.spark.plan

import scala.util.control.NonFatal

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, SubqueryExpression}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.command.DataWritingCommand
import org.apache.spark.sql.lakedexbridge.Internals

import lakedex.spark.Settings
import lakedex.spark.core.{Core, Failures}
import lakedex.spark.source.{Declined, DeltaSource, Sources}

/** Puts indexes in the place of scans. It runs before sources plan their files, which is most of a lookup's time. */
private[lakedex] final class IndexRule(spark: SparkSession, isOnByDefault: Boolean) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    val trace = Trace.current
    IndexRule.guarded(trace) {
      if (trace.isEmpty && !new Settings(spark).isEnabled(isOnByDefault)) None
      else Some(new Rewrite(spark, trace, plan).result)
    }.getOrElse(plan)
  }
}

private[lakedex] object IndexRule {

  /** Whatever goes wrong, Spark's own plan stays. */
  def guarded[A](trace: Option[Trace])(rewrite: => Option[A]): Option[A] =
    try rewrite
    catch {
      case failure @ (NonFatal(_) | _: LinkageError) =>
        val cause = Failures.summary(failure)
        if (!failure.isInstanceOf[Declined]) Core.warnOnce(cause, s"A query uses no lakedex index. $cause")
        trace.foreach(_.declined(cause))
        None
    }
}

private final class Rewrite(spark: SparkSession, trace: Option[Trace], query: LogicalPlan) {
  private val isEnabled = trace.forall(_.usesIndexes)
  private val shuffles = new Shuffles(spark)
  private lazy val mayShuffle = isEnabled && shuffles.arePossibleIn(query)
  private val buckets = new BucketChoice(spark, trace.isDefined)

  def result: LogicalPlan =
    query match {
      case _: Command if !query.isInstanceOf[V2WriteCommand] && !query.isInstanceOf[DataWritingCommand] => query
      case _ if query.isStreaming => query
      case _ if dependsOnFiles(query) =>
        throw new Declined(
          "The query samples, or has an expression that is not deterministic, as input_file_name() is.")
      // Delta pins the snapshots of a subquery together with those of the query around it.
      case _: Subquery => visit(query, takes = !isDelta(_), isJoined = true)(None)
      case _ =>
        val unpinned = query.collectWithSubqueries { case leaf: LeafNode => Sources.of(spark, leaf) }
          .collect { case Some(delta: DeltaSource) if !delta.isPrepared => delta }
        val pinned = if (unpinned.size > 1) DeltaSource.prepare(spark, query) else query
        visit(pinned, takes = _ => true, isJoined = false)(None).transformAllExpressions {
          case inner: SubqueryExpression =>
            inner.withNewPlan(visit(inner.plan, takes = isDelta, isJoined = true)(shuffles.ofSubquery(inner.plan)))
        }
    }

  private def isDelta(scan: TableScan): Boolean = scan.source.isInstanceOf[DeltaSource]

  /** Such a query could tell from which files, or in which partitions, its rows came. */
  private def dependsOnFiles(plan: LogicalPlan): Boolean =
    plan.exists(node => node.isInstanceOf[Sample] || node.expressions.exists(!_.deterministic))

  /** @param shuffle worked out only for a scan with a hash index */
  private def visit(plan: LogicalPlan, takes: TableScan => Boolean, isJoined: Boolean, later: Seq[Expression] = Nil,
      ends: Option[Ends] = None)(
      shuffle: => Option[NextShuffle]): LogicalPlan = {
    lazy val above = shuffle
    TableScan.of(spark, plan, later, ends).filter(takes) match {
      case Some(scan) =>
        val bucketed =
          IndexRule.guarded(None)(if (mayShuffle) buckets.rewrite(scan, shuffles.of(scan, above)) else None)
        for ((_, used) <- bucketed; recorder <- trace) recorder.planned(used)
        bucketed.map(_._1).orElse(IndexRule.guarded(trace)(rewritten(scan, isJoined, above))).getOrElse(plan)
      case None =>
        val endsBelow = Ends.of(plan).orElse(ends.filter(_.input ne plan))
        plan.withNewChildren(plan.children.zipWithIndex.map { case (child, place) =>
          visit(child, takes, isJoined || plan.isInstanceOf[Join], LaterFilters.below(plan, later), endsBelow)(
            shuffles.below(plan,
              place, above))
        })
    }
  }

  private def rewritten(scan: TableScan, isJoined: Boolean, above: => Option[NextShuffle]): Option[LogicalPlan] =
    if (trace.isEmpty && !((scan.isFiltered || scan.hasEnds || new Settings(spark).force) && scan.hasIndexes)) None
    else {
      val plan = scan.plan(isEnabled, trace.isDefined)
      val rows = if (plan.indexes.isEmpty) None else Some(scan.rewritten(plan))
      val threshold = spark.sessionState.conf.autoBroadcastJoinThreshold
      val isLarge = isJoined && threshold >= 0 && rows.exists(Internals.estimatedSize(_) > threshold)
      if (isLarge && shuffles.fitsBroadcast(scan.original))
        throw new Declined(s"Spark broadcasts this table, which it might not with ${plan.indexes.mkString(", ")}.")
      trace.foreach(_.planned(plan))
      trace.foreach(_.scans :+= new SeenScan(scan, shuffles.of(scan, above),
          isJoined && shuffles.fitsBroadcast(scan.original)))
      rows
    }
}
