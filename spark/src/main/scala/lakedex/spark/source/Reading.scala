package lakedex.spark.source

import scala.collection.immutable.TreeMap

import org.apache.spark.sql.types.{DataType, StructType}

import lakedex.spark.core.Json

/** All that decides which values the text of CSV or JSON files gives. An index stores it, and serves only the same. */
private[lakedex] final case class Reading(schema: StructType, options: Map[String, String]) {
  def asOptions: Map[String, String] = TreeMap(options.toSeq: _*) + (Reading.SchemaKey -> schema.json)
  def text: String = Json.write(asOptions)
}

private[lakedex] object Reading {
  private val SchemaKey = "$schema"

  def parse(text: String): Option[Reading] =
    Some(text).filter(_.nonEmpty).flatMap(_ => of(Json.read(text, classOf[Map[String, String]])))

  /** Nothing unless the options hold a schema, as the advisor's do. */
  def of(options: Map[String, String]): Option[Reading] = options.get(SchemaKey)
    .map(schema => Reading(DataType.fromJson(schema).asInstanceOf[StructType], options - SchemaKey))
}
