package lakedex.spark.sql

import java.util.Locale

import org.apache.spark.sql.catalyst.analysis.ResolvedTable
import org.apache.spark.sql.catalyst.plans.logical.{CreateIndex, DropIndex, LogicalPlan}
import org.apache.spark.sql.catalyst.util.quoteIfNeeded
import org.apache.spark.sql.connector.catalog.index.SupportsIndex
import org.apache.spark.sql.execution.command.{ExecutedCommandExec, LeafRunnableCommand}
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}
import org.apache.spark.sql.{Row, SparkSession}

import lakedex.spark.{NotFoundException, UsageException}

/** Plans Spark's own CREATE INDEX and DROP INDEX. A table whose source has indexes itself keeps them. */
private[lakedex] final class IndexStatements(spark: SparkSession) extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case create @ CreateIndex(table: ResolvedTable, name, kind, _, _, _) if kind.equalsIgnoreCase("lakedex") =>
      val call = LakedexCall.of(spark, "create_index", Seq(name, nameOf(table)), argumentsOf(create))
      Seq(ExecutedCommandExec(call.copy(output = Nil)))
    case DropIndex(table: ResolvedTable, name, ifExists) if !table.table.isInstanceOf[SupportsIndex] =>
      Seq(ExecutedCommandExec(LakedexDropIndex(name, nameOf(table), ifExists)))
    case _ => Nil
  }

  private def nameOf(table: ResolvedTable): String =
    (table.catalog.name +: table.identifier.namespace :+ table.identifier.name).map(quoteIfNeeded).mkString(".")

  /** A column is a key, unless its own OPTIONS make it a search index's text or give it sketches. */
  private def argumentsOf(create: CreateIndex): Seq[(String, Any)] = {
    val columns = create.columns.map { case (column, options) =>
      val name = column.name.map(quoteIfNeeded).mkString(".")
      name -> (options.toList.map { case (option, value) => option.toLowerCase(Locale.ROOT) -> value } match {
        case Nil => "keys" -> ""
        case List(("text", flag)) => (if (Slot("text", "flag").valueOf(flag) == true) "text" else "keys") -> ""
        case List(sketches @ ("sketches", _)) => sketches
        case _ => throw new UsageException(s"The OPTIONS of the column '$name' may be either text or sketches.")
      })
    }
    val byRole = columns.groupBy(_._2._1).map {
      case ("sketches", some) => "sketches" -> some.map { case (name, (_, kinds)) => name -> kinds }.toMap
      case (role, some) => role -> some.map(_._1)
    }
    byRole.toList ++ create.properties ++ Seq("if_not_exists" -> true).filter(_ => create.ignoreIfExists)
  }
}

private[lakedex] final case class LakedexDropIndex(name: String, table: String, ifExists: Boolean)
    extends LeafRunnableCommand {
  override def run(spark: SparkSession): Seq[Row] = {
    def call(function: String, argument: (String, Any)) = LakedexCall(function, Map(argument), Nil).records(spark)
    val exists = call("indexes", "source" -> table)
      .exists(index => name.equalsIgnoreCase(index("name").toString) && index("state") != "DELETED")
    if (exists) call("delete_index", "name" -> name)
    else if (!ifExists)
      throw new NotFoundException(s"The table $table has no index '$name'. List them with lakedex_indexes().")
    Nil
  }
}
