package lakedex.spark.narrow

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{And, PredicateHelper}
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LeafNode, LogicalPlan, Project}
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan, SparkStrategy}

import lakedex.spark.plan.IndexRule

/** Has Spark plan a marked scan as it would without the mark, and puts the Narrowing between the scan and its files. */
private[lakedex] object NarrowingStrategy extends SparkStrategy with PredicateHelper {

  /** It must come before Delta's strategy, and so before those of all extensions. */
  def install(spark: SparkSession): Unit = synchronized {
    val methods = spark.sessionState.experimentalMethods
    if (!methods.extraStrategies.contains(this)) methods.extraStrategies = this +: methods.extraStrategies
  }

  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case HeldRelation(output, held) => Seq(LakedexKeysExec(output, held))
    case _ => markIn(plan).map(narrowed(unmarked(plan), _)).toList
  }

  private def narrowed(plan: LogicalPlan, narrowing: Narrowing): SparkPlan = {
    val logical = plan.transformUp {
      case relation: DataSourceV2ScanRelation if relation.keyGroupedPartitioning.isEmpty =>
        IndexRule.guarded(None)(NarrowedIcebergScan.of(relation.scan, narrowing))
          .fold(relation)(scan => relation.copy(scan = scan))
    }
    narrowing.spark.sessionState.planner.plan(logical).next().transformUp {
      case scan: FileSourceScanExec => NarrowedFiles.of(scan, narrowing)
    }
  }

  /** Of a leaf under nothing but filters and projections. */
  private def markIn(plan: LogicalPlan): Option[Narrowing] = {
    val chain = Iterator.iterate(plan)(_.children.head).takeWhile(node =>
      node.isInstanceOf[Project] || node.isInstanceOf[Filter]).toList
    if (!chain.lastOption.exists(_.children.head.isInstanceOf[LeafNode])) None
    else chain.collect { case filter: Filter => splitConjunctivePredicates(filter.condition) }.flatten
      .collectFirst { case Narrowed(narrowing) => narrowing }
  }

  private def unmarked(plan: LogicalPlan): LogicalPlan = plan.transformUp { case Filter(condition, child) =>
    splitConjunctivePredicates(condition).filterNot(_.isInstanceOf[Narrowed]).reduceOption(And)
      .fold(child)(Filter(_, child))
  }
}
