package lakedex.spark.explain

import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.lakedexbridge.Internals

/** The text of an explanation. */
private[lakedex] object Report extends AdaptiveSparkPlanHelper {
  private final val ShownFiles = 10

  def of(indexed: Planned, plain: Planned, isEnabled: Boolean): String = {
    val used = listed(indexed.indexes) + (if (isEnabled) "" else " (once enabled: indexes are off now)")
    val reasons = indexed.trace.reasons.distinct
      .map(reason => s"  ${reason.index.fold("")(_ + ": ")}${reason.code}. ${reason.message}")
    val lines = Seq("Plan with indexes:", indexed.text, "Plan without indexes:", plain.text, s"Indexes used: $used") ++
      reasons ++ Seq(
        s"Operators only with indexes: ${listed(operators(indexed).diff(operators(plain)))}",
        s"Operators only without: ${listed(operators(plain).diff(operators(indexed)))}",
        s"To read with indexes: ${count(indexed.indexFiles, "index file")} and ${dataOf(indexed)}"
      ) ++ indexed.trace.plans.flatMap(_.fetching.text.linesIterator) ++ Seq(
        s"To read without: ${dataOf(plain)}") ++ files("Index files", indexed.indexFiles) ++
      files("Data files", indexed.dataFiles)
    lines.mkString("", "\n", "\n")
  }

  private def operators(planned: Planned): Seq[String] =
    collectWithSubqueries(planned.execution.executedPlan) { case node => node.nodeName.trim }

  private def listed(names: Seq[String]): String = if (names.isEmpty) "none" else names.mkString(", ")
  private def count(items: Seq[_], noun: String): String = s"${items.size} $noun${if (items.size == 1) "" else "s"}"

  private def dataOf(planned: Planned): String =
    s"${count(planned.dataFiles, "data file")}, at most ${Internals.humanBytes(planned.bytes)}"

  private def files(title: String, paths: Seq[String]): Seq[String] = {
    val more = if (paths.size > ShownFiles) Seq(s"and ${paths.size - ShownFiles} more") else Nil
    if (paths.isEmpty) Nil else s"$title:" +: (paths.take(ShownFiles) ++ more).map("  " + _)
  }
}
