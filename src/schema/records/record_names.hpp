// What a heading suggests about a column's part in records of patients over time, in plain words
// and in the standard names of SDTM, ADaM, OMOP, FHIR and their like. No name decides alone.
#pragma once

#include <cstdint>
#include <string_view>

namespace odx {

// In each of these, a later one is preferred.
enum class PatientName : uint8_t { none, other, bare, patient, unique_subject };
enum class TimeName : uint8_t { none, clerical, visit, age, elapsed, date, collected };
enum class TestName : uint8_t { none, vague, plain };
enum class ResultName : uint8_t { none, as_reported, plain, standard };

struct RecordName {
  PatientName patient = PatientName::none;
  TimeName time = TimeName::none;
  TestName test = TestName::none;
  ResultName result = ResultName::none;
  bool is_shared = false;  // by many patients: a place, a member of staff or a machine
  bool is_unit = false;
  bool is_specimen = false;
  bool is_bookkeeping = false;  // a reference range, a flag or a status
};

RecordName record_name(std::string_view heading);

}  // namespace odx
