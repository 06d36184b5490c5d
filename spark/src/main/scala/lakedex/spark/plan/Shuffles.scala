package lakedex.spark.plan

import java.util.IdentityHashMap

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.JoinSelectionHelper
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.plans.{InnerLike, LeftSemi}
import org.apache.spark.sql.lakedexbridge.Internals

/** The first shuffle that Spark is expected to put above a plan. It guides choices, and no answer depends on it.
  *
  * @param keys on that plan's output
  * @param needsAllKeys as for a join; a grouping is content with rows that are partitioned by some of its keys
  * @param narrowedBy the broadcast sides of the joins on the way there, which drop rows
  * @param probedKeys this plan's keys in those joins
  */
private[lakedex] final case class NextShuffle(keys: Seq[Expression], needsAllKeys: Boolean,
    narrowedBy: Seq[LogicalPlan] = Nil, probedKeys: Seq[Expression] = Nil)

/** Foresees the shuffles of one query. */
private[lakedex] final class Shuffles(spark: SparkSession) extends JoinSelectionHelper with PredicateHelper {
  private val threshold = spark.sessionState.conf.autoBroadcastJoinThreshold
  private val knownSmall = new IdentityHashMap[LogicalPlan, Boolean]

  /** A quick test, so that a lookup pays for none of this. */
  def arePossibleIn(plan: LogicalPlan): Boolean = plan.exists {
    case _: Join | _: Window | _: Subquery => true
    case grouping: Aggregate if grouping.groupingExpressions.nonEmpty => true
    case other => other.expressions.exists(SubqueryExpression.hasSubquery)
  }

  /** That of a scan's rows, with its keys on the relation, given the one above its output. */
  def of(scan: TableScan, above: => Option[NextShuffle]): Option[NextShuffle] = {
    def under(plan: LogicalPlan, above: => Option[NextShuffle]): Option[NextShuffle] =
      plan.children.headOption.fold(above)(under(_, below(plan, 0, above)))
    if (isSmall(scan.original)) None else under(scan.original, above)
  }

  /** A subquery is optimized before its join exists, whose keys will be among its columns. */
  def ofSubquery(plan: LogicalPlan): Option[NextShuffle] = Some(NextShuffle(plan.output, needsAllKeys = false))

  /** For the child of `plan` at this place, given the shuffle above `plan`. It may take Spark a listing of files. */
  def below(plan: LogicalPlan, place: Int, above: => Option[NextShuffle]): Option[NextShuffle] = plan match {
    case project: Project =>
      def onChild(keys: Seq[Expression]) = keys.map(replaceAlias(_, getAliasMap(project)))
      above.map(shuffle => shuffle.copy(keys = onChild(shuffle.keys), probedKeys = onChild(shuffle.probedKeys)))
    case filter: Filter => splitConjunctivePredicates(filter.condition).flatMap(ofSemiJoin).headOption.orElse(above)
    case subquery: Subquery => ofSubquery(subquery)
    case grouping: Aggregate => Some(NextShuffle(grouping.groupingExpressions, needsAllKeys = false))
    case window: Window => Some(NextShuffle(window.partitionSpec, needsAllKeys = false))
    case join @ ExtractEquiJoinKeys(kind, leftKeys, rightKeys, _, _, _, _, hint) =>
      val keys = if (place == 0) leftKeys else rightKeys
      broadcastSideOf(join) match {
        case _ if hintToShuffleReplicateNL(hint) => None
        case None => Some(NextShuffle(keys, needsAllKeys = true))
        case Some(`place`) => None
        case Some(other) if kind.isInstanceOf[InnerLike] || kind == LeftSemi =>
          above.map(shuffle =>
            shuffle.copy(narrowedBy = shuffle.narrowedBy :+ join.children(other),
              probedKeys = shuffle.probedKeys ++ keys))
        case _ => above
      }
    case _ => None
  }

  def broadcastSideOf(join: Join): Option[Int] = {
    val possible = Seq(1, 0).filter(Seq(canBuildBroadcastLeft(join.joinType) && !hintToNotBroadcastLeft(join.hint),
        canBuildBroadcastRight(join.joinType) && !hintToNotBroadcastRight(join.hint)))
    val hinted = possible.find(Seq(hintToBroadcastLeft(join.hint), hintToBroadcastRight(join.hint)))
    val isTold = (join.hint.leftHint ++ join.hint.rightHint).flatMap(_.strategy)
      .exists(strategy => strategy == SHUFFLE_MERGE || strategy == SHUFFLE_HASH)
    lazy val small = possible.filter(place => isSmall(join.children(place)))
    if (hinted.isDefined || isTold) hinted
    else if (small.size < 2) small.headOption
    else Some(small.minBy(place => Internals.estimatedSize(join.children(place))))
  }

  /** Whether Spark would broadcast it as it is. */
  def fitsBroadcast(plan: LogicalPlan): Boolean = threshold >= 0 && Internals.estimatedSize(plan) <= threshold

  /** The same, or through an index. That is asked first, since it needs no listing. */
  private def isSmall(plan: LogicalPlan): Boolean = threshold >= 0 && knownSmall.computeIfAbsent(
    plan,
    { _ =>
      TableScan.of(spark, plan).filter(scan => scan.isFiltered && scan.hasIndexes).exists { scan =>
        val indexed = scan.plan(isEnabled = true, isExplaining = false)
        indexed.indexes.nonEmpty && fitsBroadcast(scan.rewritten(indexed))
      } || fitsBroadcast(plan)
    }
  )

  /** Spark will make a join of such a filter. */
  private def ofSemiJoin(filter: Expression): Option[NextShuffle] = {
    def joined(subquery: SubqueryExpression, values: Seq[Expression], conditions: Seq[Expression]) = {
      val sides = conditions.flatMap(splitConjunctivePredicates).collect { case equal: EqualTo => equal.children }
      val keys = values ++ sides.flatten.filter(_.references.intersect(subquery.plan.outputSet).isEmpty)
      Some(NextShuffle(keys, needsAllKeys = true)).filter(_ => keys.nonEmpty && !isSmall(subquery.plan))
    }
    filter match {
      case exists: Exists => joined(exists, Nil, exists.joinCond)
      case Not(exists: Exists) => ofSemiJoin(exists)
      case InSubquery(values, list) => joined(list, values, list.joinCond)
      case _ => None
    }
  }
}
