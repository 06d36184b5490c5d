package lakedex.spark.core

/** The core's remedies name commands and DuckDB's settings. This says them as a Spark user would. */
private[lakedex] object Remedies {
  private val Rewordings = Seq(
    "\\blakedex_(enabled|force|only|exclude)\\b" -> "spark.lakedex.$1",
    "Run `lakedex verify (\\S+) --repair`" -> "Call verify_index for $1, with repair",
    "([Rr])un `lakedex refresh (\\S+) --source NEW_PATH`" -> "$1un refresh_index for $2, with the new source",
    "([Rr])un `lakedex (refresh|restore) ([^`]+)`" -> "$1un $2_index for $3",
    "`lakedex list`" -> "indexes()",
    "`lakedex purge --source`" -> "purge_table",
    "`lakedex usage --clear`" -> "clear_usage, on DuckDB,",
    "with CREATE SECRET" -> "in Hadoop's configuration"
  )

  def forSpark(message: String): String =
    Rewordings.foldLeft(message) { case (text, (pattern, wording)) => text.replaceAll(pattern, wording) }
}
