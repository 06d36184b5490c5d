package lakedex.spark

import java.util.WeakHashMap

import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.slf4j.LoggerFactory

import lakedex.spark.core.Native
import lakedex.spark.exec.IndexStrategy
import lakedex.spark.narrow.NarrowingRule
import lakedex.spark.plan.IndexRule
import lakedex.spark.sql.{IndexStatements, TableFunctions}

/** Name this class in `spark.sql.extensions`, and queries use indexes from the start. */
final class LakedexExtensions extends (SparkSessionExtensions => Unit) {

  /** It uses nothing that differs between versions of Scala, until it knows that this Spark is the right one. */
  override def apply(extensions: SparkSessionExtensions): Unit =
    try {
      Native.requireKnownSpark()
      LakedexExtensions.addRule(extensions, isOnByDefault = true)
    } catch {
      case failure @ (_: LakedexException | _: LinkageError) =>
        LoggerFactory.getLogger("lakedex").warn("Queries use no lakedex index. " + failure.getMessage)
    }
}

private[lakedex] object LakedexExtensions {

  /** The extensions that have the rule, and whether it is on by default. Related sessions share theirs. */
  private val installed = new WeakHashMap[SparkSessionExtensions, java.lang.Boolean]

  /** Gives a running session the rule, unless it has it. Returns whether it is on by default. */
  def install(spark: SparkSession): Boolean = {
    // A session takes its extensions' functions only when it starts.
    val functions = spark.sessionState.tableFunctionRegistry
    for ((name, about, build) <- TableFunctions.all if !functions.functionExists(name))
      functions.registerFunction(name, about, build)
    addRule(Internals.extensionsOf(spark), isOnByDefault = false)
  }

  private def addRule(extensions: SparkSessionExtensions, isOnByDefault: Boolean): Boolean = synchronized {
    if (!installed.containsKey(extensions)) {
      extensions.injectPlannerStrategy(_ => IndexStrategy)
      extensions.injectPlannerStrategy(new IndexStatements(_))
      TableFunctions.all.foreach(extensions.injectTableFunction)
      extensions.injectPreCBORule(new IndexRule(_, isOnByDefault))
      extensions.injectPreCBORule(new NarrowingRule(_, isOnByDefault))
      installed.put(extensions, isOnByDefault)
    }
    installed.get(extensions)
  }
}
