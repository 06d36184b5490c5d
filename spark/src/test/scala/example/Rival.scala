package example

import scala.concurrent.duration.DurationInt
import scala.concurrent.{Await, Promise}
import scala.util.Try

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, RowLevelWrite}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.delta.files.TahoeBatchFileIndex
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}

/** Another writer, which commits when a statement has chosen its snapshot and has not yet read it. */
object Rival {
  def race(spark: SparkSession, statement: String, rival: String): Unit = {
    val (methods, committed) = (spark.sessionState.experimentalMethods, Promise[Any]())
    methods.extraOptimizations = Seq(new Rule[LogicalPlan] {
      override def apply(plan: LogicalPlan): LogicalPlan = {
        if (methods.extraOptimizations.nonEmpty && scansTarget(plan)) {
          methods.extraOptimizations = Nil
          new Thread(() => committed.complete(Try(spark.newSession().sql(rival)))).start()
          Await.ready(committed.future, 5.minutes)
        }
        plan
      }
    })
    try spark.sql(statement)
    finally {
      methods.extraOptimizations = Nil
      committed.future.value.get.get
    }
  }

  private def scansTarget(plan: LogicalPlan): Boolean = plan.exists {
    case scan: LogicalRelation =>
      Some(scan.relation).collect { case files: HadoopFsRelation => files.location }
        .exists(_.isInstanceOf[TahoeBatchFileIndex])
    case other => other.isInstanceOf[RowLevelWrite]
  }
}
