package lakedex.spark.sql

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, ExpressionInfo, NamedArgumentExpression}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.{CatalystTypeConverters, FunctionIdentifier}

import lakedex.spark.UsageException

/** The operations as table functions, with the names that they have in DuckDB. */
private[lakedex] object TableFunctions {
  private val Names = Seq("create", "describe", "refresh", "optimize", "vacuum", "delete", "restore", "maintain",
    "verify", "purge").map(_ + "_index") ++
    "indexes history status purge_table audit files analyze explain why_not advise what_if".split(' ')

  def all: Seq[(FunctionIdentifier, ExpressionInfo, Seq[Expression] => LogicalPlan)] = Names.map { function =>
    val name = s"lakedex_$function"
    (FunctionIdentifier(name), new ExpressionInfo(classOf[LakedexCall].getName, name),
      call(function, _: Seq[Expression]))
  }

  private def call(function: String, arguments: Seq[Expression]): LogicalPlan = {
    def valueOf(argument: Expression): Any =
      if (argument.foldable) immutable(CatalystTypeConverters.convertToScala(argument.eval(), argument.dataType))
      else throw new UsageException(s"lakedex_$function takes constants, and ${argument.sql} is none.")
    val named = arguments.collect { case NamedArgumentExpression(name, value) => name -> valueOf(value) }
    val placed = arguments.filterNot(_.isInstanceOf[NamedArgumentExpression]).map(valueOf)
    LakedexCall.of(SparkSession.active, function, placed, named)
  }

  private def immutable(value: Any): Any = value match {
    case items: scala.collection.Seq[_] => items.toList
    case pairs: scala.collection.Map[_, _] => pairs.map { case (key, one) => key -> immutable(one) }.toMap
    case scalar => scalar
  }
}
