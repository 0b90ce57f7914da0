#include "port/profile/reader.h"

#include <gmock/gmock.h>

#include "support/diagnostic.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Reading : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) {
    createDirectories((folder.path() / name).parent_path());
    writeFile(folder.path() / name, text);
  }

  Profile read() const { return readProfile(folder.path()); }

  TemporaryDirectory folder;
};

TEST_F(Reading, FindsColumnsByTheirHeaders) {
  write("OPPROF_1/OpBasicInfo.csv",
        "\xEF\xBB\xBFRated Freq,Device ID,Task Duration(us),New,Mix Block Dim,Block Dim,Op Type,Op Name,\r\n\r\n"
        "1650,2,12.500000,x,NA,40,vector,\"add<float, 2>\",\r\n");
  write("OPPROF_1/PipeUtilization.csv",
        "block_id,sub_block_id,aiv_vec_ratio,aic_cube_ratio,aic_mte1_ratio,\n"
        "0,cube0,NA,0.125,NA,\n0,vector0,0.25,NA,NA,\n0,vector1,0.75,NA,NA,\n");
  write("OPPROF_1/dump/OpBasicInfo.csv", "not a table");
  const Profile profile = read();
  ASSERT_EQ(profile.launches.size(), 1);
  const ProfiledLaunch& launch = profile.launches[0];
  EXPECT_EQ(launch.kernel, "add<float, 2>");
  EXPECT_EQ(launch.type, "vector");
  EXPECT_EQ(launch.microseconds, 12.5);
  EXPECT_EQ(launch.blocks, 40);
  EXPECT_EQ(launch.mixBlocks, std::nullopt);
  EXPECT_EQ(launch.device, 2);
  EXPECT_EQ(launch.ratedMegahertz, 1650);
  const auto& pipes = launch.metrics.at("PipeUtilization");
  EXPECT_THAT(pipes, ElementsAre(testing::Key("aic_cube_ratio"), testing::Key("aiv_vec_ratio")));
  EXPECT_THAT(pipes.at("aiv_vec_ratio"), testing::FieldsAre(0.5, 0.75, 2));
}

TEST_F(Reading, AddsUpTheKernelsOfEachWholeCall) {
  const auto launch = [&](const std::string& kernel, int number, int microseconds) {
    write("OPPROF_1/device0/" + kernel + "/" + std::to_string(number) + "/OpBasicInfo_2026.csv",
          "Op Name,Task Duration(us),\n" + kernel + "," + std::to_string(microseconds) + ",\n");
  };
  for (int i = 0; i <= 10; ++i) launch("first", i, 1 + i);
  for (int i = 0; i < 3; ++i) launch("second", i, 100);
  EXPECT_THAT(read().secondsPerCall(), ElementsAre(DoubleEq(101e-6), DoubleEq(102e-6), DoubleEq(103e-6)));
}

TEST_F(Reading, TakesLaunchesFromTheOutputOnlyWithoutFiles) {
  write(kProfilerOutput,
        "2026-01-01 00:00:00 [WARN]  Profiling running finished. May cause lost data.\n"
        "2026-01-01 00:00:00 [INFO]  Performance Summary Report:\n\n\t1) MTE2 is busy.\n\n"
        "2026-01-01 00:00:00 [INFO]  Operator Basic Information:\n\n"
        "\tOp Name: k\n\tTask Duration(us): 3.250000\n\tBlock Dim: 8\n");
  const Profile printed = read();
  EXPECT_THAT(printed.advice, ElementsAre("MTE2 is busy."));
  EXPECT_THAT(printed.warnings, ElementsAre(HasSubstr("lost data")));
  EXPECT_THAT(printed.secondsPerCall(), ElementsAre(DoubleEq(3.25e-6)));
  write("OpBasicInfo.csv", "Op Name,Task Duration(us)\nk,4\n");
  EXPECT_THAT(read().secondsPerCall(), ElementsAre(DoubleEq(4e-6)));
}

TEST_F(Reading, NamesWhatIsWrongWithATable) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "is empty"},
      {"Op Name;Task Duration(us)\nk;1,5\n", "semicolons or tabs"},
      {"Op Name,Task Duration(us),\n", "no launch"},
      {"Op Name,Task Duration(ms),\nk,1,\n", "no `Task Duration(us)`"},
      {"Task Duration(us),\n1,\n", "no `Op Name`"},
      {"Op Name,Task Duration(us),\nk,NA,\n", "'NA', which is no duration"},
      {"Op Name,Task Duration(us),\nk,-1,\n", "'-1', which is no duration"},
      {"Op Name,Task Duration(us),\nk,1,5,\n", "has 3 cells"},
      {"Op Name,Op Type,Task Duration(us),\nk,vector,1,\nTotal,,1,\n", "'Total' has no `Op Type`"},
      {"Op Name,Task Duration(us),\n,1,\n", "no `Op Name`"},
      {"Op Name,Task Duration(us),\nk,\"1,500\",\n", "'1,500', which is no duration"},
      {"Op Name,Task Duration(us),Pid,\nk,1", "has 2 cells"}};
  for (const auto& [text, words] : cases) {
    write("OpBasicInfo.csv", text);
    EXPECT_THAT([&] { read(); }, ThrowsMessage<Error>(HasSubstr(words))) << text;
  }
}

TEST_F(Reading, WarnsOfEachValueThatItLeavesOut) {
  write("OpBasicInfo.csv", "Op Name,Task Duration(us),Rated Freq,Block Dim,Mix Block Dim\nk,4,\"1,800\",2.5,NA\n");
  write(
      "Memory.csv",
      "block_id,sub_block_id,cycles,share\n0,vector0,10,NA\n1,vector0,\"4,993\",0.5\n2,vector0,20,1.5\nTotal,,30,2\n");
  const Profile profile = read();
  EXPECT_THAT(profile.warnings, ElementsAre(HasSubstr("`Block Dim` is '2.5'"), HasSubstr("`Rated Freq` is '1,800'"),
                                            HasSubstr("`cycles` is '4,993'"), HasSubstr("`block_id` is 'Total'")));
  EXPECT_EQ(profile.launches[0].blocks, std::nullopt);
  EXPECT_THAT(profile.launches[0].metrics.at("Memory").at("cycles"), testing::FieldsAre(15, 20, 2));
  EXPECT_THAT(profile.launches[0].metrics.at("Memory").at("share"), testing::FieldsAre(1, 1.5, 2));

  write("Memory.csv", "block_id,cycles\n");
  EXPECT_THAT(read().warnings, testing::Contains(HasSubstr("only a header")));
  write("OpBasicInfo.csv", "Op Name,Task Duration(us)\nk,4\nk,5\n");
  EXPECT_THAT(read().warnings, ElementsAre(HasSubstr("Memory is left out")));
}

}  // namespace
}  // namespace rewarp::port
