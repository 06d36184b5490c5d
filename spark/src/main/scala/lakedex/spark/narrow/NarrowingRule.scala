package lakedex.spark.narrow

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.command.DataWritingCommand
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation

import lakedex.spark.Settings
import lakedex.spark.core.Core
import lakedex.spark.plan.{IndexRule, Shuffles, Trace}
import lakedex.spark.source.{DeltaSource, Source, Sources}

/** Marks the scans that stay Spark's own, and that an index may spare files and rows: those by which DELETE, UPDATE and
  * MERGE find their rows, and those whose keys a join gives.
  */
private[lakedex] final class NarrowingRule(spark: SparkSession, isOnByDefault: Boolean) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    val trace = Trace.current
    IndexRule.guarded(trace) {
      val isEnabled = trace.fold(new Settings(spark).isEnabled(isOnByDefault))(_.usesIndexes)
      if (isEnabled) Some(new Marking(spark, trace, plan).result) else None
    }.getOrElse(plan)
  }
}

private final class Marking(spark: SparkSession, trace: Option[Trace], query: LogicalPlan) extends PredicateHelper {
  private val shuffles = new Shuffles(spark)

  /** The result of any other could depend on how its rows are dealt out to tasks. */
  private lazy val isPlainQuery = !query.isInstanceOf[Subquery] &&
    !query.exists(node => node.isInstanceOf[Sample] || node.expressions.exists(!_.deterministic))

  /** Spark tells of the file and the split that it reads, but an excerpt is no split, and Iceberg's has no name. */
  private def asksForFile(leaf: LogicalPlan): Boolean = query.exists(_.expressions.exists(_.exists {
    case _: InputFileBlockStart | _: InputFileBlockLength => true
    case other => other.isInstanceOf[InputFileName] && leaf.isInstanceOf[DataSourceV2Relation]
  }))

  def result: LogicalPlan = query match {
    // It copies all rows of the files that it reads. Spark chooses those with a subquery, which comes here by itself.
    case _: ReplaceData => query
    case _: Command if !query.isInstanceOf[V2WriteCommand] && !query.isInstanceOf[DataWritingCommand] => query
    case _ if query.isStreaming => query
    case _ =>
      val leaves = query.collectLeaves()
      val (isWrite, isJoin) = (leaves.exists(targetOf(_).isDefined), query.exists(waysToKeys(_).nonEmpty))
      for (recorder <- trace; source <- leaves.flatMap(targetOf)) recorder.isTargetIndexed = Some(hasIndexes(source))
      if (!(isWrite || isJoin) || !leaves.exists(indexedSourceOf(_).isDefined)) query
      else {
        val needsPinning = isJoin && !query.isInstanceOf[Subquery] && hasUnpinned(query)
        val pinned = if (needsPinning) DeltaSource.prepare(spark, query) else query
        pinned.transformUp { case node =>
          waysToKeys(node).map(_()).collectFirst { case Some(one) => one }.getOrElse(node)
        }.transformUp {
          case filter @ Filter(_, leaf: LeafNode) if targetOf(leaf).isDefined =>
            marked(filter, Nil, None).getOrElse(filter)
        }
      }
  }

  private def targetOf(leaf: LogicalPlan): Option[Source] = (query, leaf) match {
    // The files that a copy-on-write statement must rewrite.
    case (Subquery(GroupedBy(column), false), _: DataSourceV2Relation) if leaf.outputSet.contains(column) =>
      Sources.of(spark, leaf).filter(_ => column.name == "_file")
    case (_: Subquery, _) => None
    // A MERGE that only inserts.
    case (append: AppendData, relation: DataSourceV2Relation) if isSameTable(append.table, relation) =>
      Sources.of(spark, leaf)
    case _ => Sources.ofTarget(spark, leaf)
  }

  private object GroupedBy {
    def unapply(plan: LogicalPlan): Option[Attribute] = Some(plan).collect { case one: Aggregate => one }
      .map(_.groupingExpressions).collect { case Seq(column: Attribute) => column }
  }

  private def isSameTable(written: LogicalPlan, read: DataSourceV2Relation): Boolean = written match {
    case relation: DataSourceV2Relation => relation.table eq read.table
    case _ => false
  }

  private def indexedSourceOf(leaf: LogicalPlan): Option[Source] =
    targetOf(leaf).filterNot(_ => asksForFile(leaf)).orElse(Sources.of(spark, leaf).filter(_ => isPlainQuery))
      .filter(hasIndexes)

  private def hasIndexes(source: Source): Boolean =
    Core.call(spark, "has_indexes", None, isQuery = true)(_.text(source.tableId)).flag()

  private def hasUnpinned(plan: LogicalPlan): Boolean = plan.collectWithSubqueries { case leaf: LeafNode =>
    Sources.of(spark, leaf)
  }.exists {
    case Some(delta: DeltaSource) => !delta.isPrepared
    case _ => false
  }

  /** Each gives the node with one input marked, and with the rows that hold its keys computed only once. */
  private def waysToKeys(node: LogicalPlan): Iterator[() => Option[LogicalPlan]] = node match {
    case join @ Join(left, right, kind, Some(condition), _) =>
      lazy val broadcast = shuffles.broadcastSideOf(join)
      // Of rows that stream past a broadcast, Spark computes only those that match. The others might fail.
      def mayHold(place: Int)(isWrite: Boolean) =
        broadcast.fold(isWrite || shuffles.fitsBroadcast(join.children(place)))(_ == place)
      val ofLeft = () => keyed(left, right, Seq(condition), mayHold(1))((l, r) => join.copy(l, r))
      val ofRight = () => keyed(right, left, Seq(condition), mayHold(0))((r, l) => join.copy(l, r))
      // The result has none of that side's rows that match nothing.
      (kind match {
        case Inner | Cross | LeftSemi => Seq(ofLeft, ofRight)
        case RightOuter => Seq(ofLeft)
        case LeftOuter | LeftAnti => Seq(ofRight)
        case _ => Nil
      }).iterator
    case filter @ Filter(condition, _) =>
      def way(subquery: SubqueryExpression, conditions: Seq[Expression]) = () =>
        keyed(filter, subquery.plan, conditions, _ || shuffles.fitsBroadcast(subquery.plan)) { (rows, held) =>
          rows.transformExpressions {
            case same: SubqueryExpression if same.exprId == subquery.exprId => same.withNewPlan(held)
          }
        }
      splitConjunctivePredicates(condition).iterator.collect {
        case InSubquery(values, list) => way(list, values.zip(list.plan.output).map(pair => EqualTo(pair._1, pair._2)))
        case exists: Exists => way(exists, exists.joinCond)
      }
    case _ => Iterator.empty
  }

  /** @param mayHold is told whether the scan is a write's. Only that gains enough to pay for keeping many rows
    */
  private def keyed(rows: LogicalPlan, other: LogicalPlan, conditions: Seq[Expression], mayHold: Boolean => Boolean)(
      combine: (LogicalPlan, LogicalPlan) => LogicalPlan): Option[LogicalPlan] = {
    def pairOf(one: Expression, another: Expression, matchesNull: Boolean) =
      Some(KeyPair(one, another, matchesNull)).filter { _ =>
        one.references.subsetOf(rows.outputSet) && another.references.nonEmpty &&
        another.references.subsetOf(other.outputSet) && KeyPair.canCompute(another)
      }
    val pairs = conditions.flatMap(splitConjunctivePredicates).flatMap {
      case test @ Equality(one, another) =>
        val matchesNull = test.isInstanceOf[EqualNullSafe]
        pairOf(one, another, matchesNull).orElse(pairOf(another, one, matchesNull))
      case _ => None
    }
    if (pairs.isEmpty || rows.outputSet.intersect(other.outputSet).nonEmpty) None
    else {
      var held = Option.empty[HeldRows]
      val hold = (keys: Seq[KeyPair], isWrite: Boolean) => {
        if (standsAlone(other) && mayHold(isWrite)) held = Some(new HeldRows(spark, other, keys))
        held
      }
      IndexRule.guarded(trace)(marked(rows, pairs, Some(hold))).map(combine(_, held.get.plan))
    }
  }

  /** Whether it can run as a query of its own. Spark looks for observed metrics only in the statement's plan. */
  private def standsAlone(plan: LogicalPlan): Boolean = plan.collectWithSubqueries {
    case _: CTERelationRef | _: DomainJoin | _: CollectMetrics => true
    case leaf: LeafNode => targetOf(leaf).isDefined
    case node => node.expressions.exists(_.exists(_.isInstanceOf[OuterReference]))
  }.forall(!_)

  /** Follows the keys down to a scan, past operators that make nothing of a row without its keys.
    *
    * @param used those of the plan's columns that the query reads, unless it reads all
    */
  private def marked(plan: LogicalPlan, keys: Seq[KeyPair], hold: Option[Narrowing.Hold],
      used: Option[AttributeSet] = None): Option[LogicalPlan] = {
    def within(place: Int, some: Seq[KeyPair], usedThere: Option[AttributeSet] = None) = {
      val child = plan.children(place)
      Some(some.filter(_.scanned.references.subsetOf(child.outputSet))).filter(_.nonEmpty)
        .flatMap(marked(child, _, hold, usedThere)).map(changed =>
          plan.withNewChildren(plan.children.updated(place, changed)))
    }
    def atScan(leaf: LogicalPlan, condition: Option[Expression]) = for {
      source <- indexedSourceOf(leaf)
      filters = condition.toList.flatMap(splitConjunctivePredicates)
      read = leaf.output.filter(column => used.forall(_.contains(column)) || plan.references.contains(column))
      narrowing <- Narrowing.of(spark, source, leaf, read, filters, keys, hold, targetOf(leaf).isDefined)
    } yield {
      NarrowingStrategy.install(spark)
      trace.foreach(recorder => recorder.narrowing ++= narrowing.likelyIndexes)
      Filter(condition.foldRight[Expression](Narrowed(narrowing))(And), leaf)
    }
    plan match {
      case Filter(condition, _) if !condition.deterministic || condition.exists(_.isInstanceOf[Narrowed]) => None
      case Filter(condition, leaf: LeafNode) => atScan(leaf, Some(condition))
      case leaf: LeafNode => atScan(leaf, None)
      case _: Filter => within(0, keys)
      case project: Project =>
        val aliases = getAliasMap(project)
        within(0, keys.map(pair => pair.copy(scanned = replaceAlias(pair.scanned, aliases))), Some(project.references))
      case Join(_, _, Inner | Cross, _, _) => within(0, keys).orElse(within(1, keys))
      case Join(_, _, LeftOuter | LeftSemi | LeftAnti, _, _) => within(0, keys)
      case _ => None
    }
  }
}
