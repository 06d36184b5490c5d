package lakedex.spark.source

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

import lakedex.spark.LakedexException
import lakedex.spark.core.Out
import lakedex.spark.plan.{Part, ScanPlan}

/** How to find a table's current state, for an index's definition. */
private[lakedex] final case class Location(source: String, format: String, reading: Option[Reading] = None)

/** A relation in a plan, whose own source has decided the snapshot. What it cannot vouch for it refuses. */
private[lakedex] trait Source {

  /** As the core names the table. It costs no I/O. */
  def tableId: String
  def location: Location
  def files: Option[IcebergFiles] = None

  /** Those whose filters Spark applies to whole files. */
  def partitionColumns: Seq[String] = Nil

  /** Whether only Spark's reader can tell which rows there are, so that an index just chooses the files. */
  def rereadsRows(filters: Seq[Expression]): Boolean = false

  /** The snapshot from which Spark would read `parts`, for src/jni/open_scanned.cc. */
  def describe(parts: Seq[Part], out: Out): Unit

  /** Gives the parts of the live rows of the plan's scanned files, at least of those that meet `filters`. */
  def scan(plan: ScanPlan, parts: Seq[Part], filters: Seq[Expression]): LogicalPlan
}

/** A scan that lakedex leaves alone by design, which is no cause for a warning. */
private[lakedex] final class Declined(message: String) extends LakedexException(message)
