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
      Seq(ExecutedCommandExec(LakedexCreateIndex(name, nameOf(table), call.arguments)))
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

private[lakedex] sealed trait IndexCommand extends LeafRunnableCommand {
  def name: String
  def table: String

  override def stringArgs: Iterator[Any] = Iterator(name, table)

  protected def call(spark: SparkSession, function: String, arguments: Map[String, Any]): Seq[Map[String, Any]] =
    LakedexCall(function, arguments, Nil).records(spark)

  /** Nothing if the table has no such index. */
  protected def isDropped(spark: SparkSession): Option[Boolean] = call(spark, "indexes", Map("source" -> table))
    .find(index => name.equalsIgnoreCase(index("name").toString)).map(_("state") == "DELETED")
}

private[lakedex] final case class LakedexCreateIndex(name: String, table: String, arguments: Map[String, Any])
    extends IndexCommand {
  override def run(spark: SparkSession): Seq[Row] = {
    // In SQL, a dropped index does not keep its name.
    val replacing = isDropped(spark).contains(true)
    call(spark, "create_index", if (replacing) arguments - "if_not_exists" + ("replace" -> true) else arguments)
    if (arguments.contains("if_not_exists") && isDropped(spark).isEmpty)
      throw new UsageException(s"Another table's index is named '$name'. Choose another name.")
    Nil
  }
}

private[lakedex] final case class LakedexDropIndex(name: String, table: String, ifExists: Boolean)
    extends IndexCommand {
  override def run(spark: SparkSession): Seq[Row] = {
    if (isDropped(spark).contains(false)) call(spark, "delete_index", Map("name" -> name))
    else if (!ifExists)
      throw new NotFoundException(s"The table $table has no index '$name'. List them with lakedex_indexes().")
    Nil
  }
}
